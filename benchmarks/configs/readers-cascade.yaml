# The base reader reads everything, and sends the sentences that it doubts on to the large one.
extends: readers
cascade: reader

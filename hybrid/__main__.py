"""`python -m hybrid`, which is also how `accelerate launch -m hybrid finetune` starts it."""

from hybrid.cli.main import main

if __name__ == "__main__":
    main()

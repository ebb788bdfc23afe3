domain: restaurant
entities:
  RESTAURANT: the place as a whole
  FOOD: dishes, ingredients and the menu
  DRINKS: drinks and the wine list
  AMBIENCE: atmosphere, decor, seating and music
  SERVICE: staff, waiting and delivery
  LOCATION: where it is, and the view
attributes:
  GENERAL: in general
  PRICES: what it costs
  QUALITY: taste, freshness and preparation
  STYLE_OPTIONS: portions, presentation and variety
  MISCELLANEOUS: anything else
keywords: [
  restaurant, cafe, bistro, waiter, waitress, chef, menu, dish, food, meal, soup, pizza, pasta, steak, salad,
  dessert, sushi, burger, noodle, wine, beer, cocktail, delicious, tasty, portion, dinner, lunch, sauce,
  drinks, coffee, chicken, fish, flavo, taste, server, table, brunch, appetizer, sandwich, bread, fries,
  レストラン, 料理店, 居酒屋, ラーメン, 店員, お店, メニュー, 注文, ランチ, 定食, 寿司, スープ, 麺, カフェ,
  ресторан, кафе, официант, меню, блюд, кухн, суп, салат, вкусн, порци, десерт, пицц, повар, заведени,
  офіціант, страв, смачн, порці, піц, заклад, борщ, вареник, ризык, тәмле, ашлар, ашамлык,
  餐廳, 服務生, 菜單, 好吃, 口感, 味道, 湯, 麵, 飯菜, 份量, 甜點, 上菜, 店員, 火鍋, 飲料,
]

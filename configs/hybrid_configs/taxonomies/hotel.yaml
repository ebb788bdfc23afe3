domain: hotel
entities:
  HOTEL: the hotel or the stay as a whole
  ROOMS: guest rooms, beds and bathrooms
  FACILITIES: shared facilities such as baths, pool, lobby and parking
  ROOM_AMENITIES: what a room is equipped with
  SERVICE: staff and their service
  LOCATION: where it is, and the view
  FOOD_DRINKS: meals and drinks
attributes:
  GENERAL: in general
  PRICE: what it costs
  COMFORT: comfort, space and quiet
  CLEANLINESS: how clean it is
  QUALITY: how good or well kept it is
  DESIGN_FEATURES: looks, size and features
  STYLE_OPTIONS: variety, portions and presentation
  MISCELLANEOUS: anything else
keywords: [
  hotel, hostel, resort, room, bed, pillow, mattress, shower, bathroom, towel, reception, lobby, check-in,
  checkout, housekeeping, front desk, stay, pool, balcony, suite, beach, sauna, spa, elevator,
  ホテル, 旅館, 部屋, 客室, 宿, 泊, 風呂, 温泉, 浴場, フロント, ベッド, 朝食, チェックイン, アメニティ, シャワー,
  отел, гостиниц, номер, кроват, подушк, полотенц, ресепш, заселен, бассейн, матрас, пляж,
  готел, ліжк, рушник, рецепці, басейн, кунакханә, бүлмә, карават, ятак, сөлге, мендәр,
  飯店, 酒店, 旅店, 房間, 客房, 入住, 退房, 床, 前台, 櫃檯, 浴室, 隔音, 泳池, 住宿,
]

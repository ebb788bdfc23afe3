domain: laptop
entities:
  LAPTOP: the computer as a whole
  DISPLAY: the screen
  KEYBOARD: the keyboard and its keys
  MOUSE: the mouse or touchpad
  MOTHERBOARD: the motherboard
  CPU: the processor
  FANS_COOLING: fans, heat and cooling
  PORTS: ports and sockets
  MEMORY: the RAM
  POWER_SUPPLY: the charger and its cable
  OPTICAL_DRIVES: the disc drive
  BATTERY: the battery
  GRAPHICS: the graphics card
  HARD_DISK: storage
  MULTIMEDIA_DEVICES: speakers, microphone and camera
  HARDWARE: other hardware
  SOFTWARE: applications
  OS: the operating system
  WARRANTY: the warranty
  SHIPPING: delivery
  SUPPORT: customer support and repairs
  COMPANY: the maker or seller
attributes:
  GENERAL: in general
  PRICE: what it costs
  QUALITY: build, durability and defects
  DESIGN_FEATURES: looks, size and features
  OPERATION_PERFORMANCE: speed and how well it works
  USABILITY: ease of use
  PORTABILITY: ease of carrying
  CONNECTIVITY: connecting to networks and devices
  MISCELLANEOUS: anything else
keywords: [
  laptop, notebook, computer, chromebook, macbook, keyboard, trackpad, touchpad, screen, display, battery,
  processor, cpu, gpu, ssd, usb, charger, webcam, software, speakers, hinge, gaming, graphics,
  ram, pc, hdmi, wifi card, bluetooth, drive, storage, memory, boot, keys, mouse, fan, ports, tablet, device,
  machine, performance, lightweight, touchscreen, resolution, backlit, specs, warranty, apps, audio, install,
  パソコン, ノートpc, キーボード, バッテリー, 画面, 液晶, タッチパッド, メモリ, 起動, ファン, 充電, スピーカー,
  ноутбук, компьютер, клавиатур, экран, батаре, аккумулятор, процессор, тачпад, видеокарт, кулер, зарядк,
  "комп'ютер", клавіатур, екран, акумулятор, процесор, відеокарт, динамик, динамік,
  筆電, 筆記本, 電腦, 鍵盤, 螢幕, 屏幕, 電池, 續航, 散熱, 風扇, 處理器, 顯卡, 硬碟, 觸控板, 效能, 開機,
  規格, 性能, 機身, 機種, 輕薄, 重量, 記憶體, 內存, 顯示, 解析度, 電競, 遊戲, 喇叭, 接口, 充電, 擴充, 保固, 這台,
]

# CAMERA_URL=rtsp://user:password@192.168.1.20/stream docker compose up
services:
  rtdetect:
    build: ../..
    command: ["run", "/etc/rtdetect.toml"]
    environment:
      CAMERA_URL: ${CAMERA_URL:?Set CAMERA_URL to the address of a camera}
    volumes:
      - ./rtdetect.toml:/etc/rtdetect.toml:ro
      - journal:/data
    ports:
      - 127.0.0.1:8571:8571
    depends_on:
      - mosquitto
    restart: unless-stopped

  mosquitto:
    image: eclipse-mosquitto:2
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - broker:/mosquitto/data
    ports:
      # Give the broker a password before opening this to other machines.
      - 127.0.0.1:1883:1883
    restart: unless-stopped

volumes:
  journal:
  broker:

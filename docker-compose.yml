# Decant with its own Postgres and Pinot. Start it with `docker compose up`, then open the
# set-up link that the decant service prints. Ports are published on loopback only.
name: decant

x-decant: &decant
  build: .
  restart: unless-stopped
  environment:
    DECANT_LISTEN: 0.0.0.0:8080
    DECANT_DATA_DIR: /data
    DECANT_DATABASE_URL: postgres://decant@postgres:5432/decant?sslmode=disable
    DECANT_CONTROLLER: http://pinot-controller:9000
    DECANT_BROKER: http://pinot-broker:8099
    DECANT_ADMIN_TOKEN: # passed on if set
    PGPASSFILE: /run/password/pgpass
  volumes:
    - decant:/data
    - password:/run/password:ro

x-pinot: &pinot
  image: apachepinot/pinot:1.5.1
  restart: unless-stopped
  environment:
    JAVA_OPTS: -Xms256M -Xmx1G -Dpinot.admin.system.exit=false

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 3m

services:
  decant:
    <<: *decant
    command: [serve]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
    depends_on:
      postgres: { condition: service_healthy }
      pinot-broker: { condition: service_healthy }
      pinot-server: { condition: service_healthy }

  worker:
    <<: *decant
    command: [worker]
    stop_grace_period: 1m
    depends_on:
      decant: { condition: service_healthy }

  # Makes up the database password on the first start, so that there is no default one.
  password:
    image: postgres:17
    entrypoint: [sh, -ec]
    command:
      - |
        cd /run/password
        test -s postgres || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > postgres
        echo "postgres:5432:decant:decant:$$(cat postgres)" > pgpass
    volumes: ["password:/run/password"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: decant
      POSTGRES_PASSWORD_FILE: /run/password/postgres
    volumes:
      - postgres:/var/lib/postgresql/data
      - password:/run/password:ro
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, decant]
    depends_on:
      password: { condition: service_completed_successfully }

  zookeeper:
    image: zookeeper:3.9
    restart: unless-stopped
    environment:
      ZOO_AUTOPURGE_PURGEINTERVAL: "24"
    volumes:
      - zookeeper:/data
      - zookeeper-log:/datalog
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/2181"]

  # Each part of Pinot is given its host name. Otherwise it goes by its IP address, and is a stranger after a restart.
  pinot-controller:
    <<: *pinot
    command: StartController -zkAddress zookeeper:2181 -controllerHost pinot-controller -dataDir /opt/pinot/data/controller
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["pinot-controller:/opt/pinot/data"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:9000/health"]
    depends_on:
      zookeeper: { condition: service_healthy }

  pinot-broker:
    <<: *pinot
    command: StartBroker -zkAddress zookeeper:2181 -brokerHost pinot-broker
    ports: ["127.0.0.1:8099:8099"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8099/health"]
    depends_on:
      pinot-controller: { condition: service_healthy }

  pinot-server:
    <<: *pinot
    command: StartServer -zkAddress zookeeper:2181 -serverHost pinot-server -dataDir /opt/pinot/data/index -segmentDir /opt/pinot/data/tar
    environment:
      JAVA_OPTS: -Xms512M -Xmx2G -Dpinot.admin.system.exit=false
    volumes: ["pinot-server:/opt/pinot/data"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8097/health"]
    depends_on:
      pinot-controller: { condition: service_healthy }

  # Only with `--profile kafka`. A broker sends clients on to the address that it advertises, so each network has a listener.
  kafka:
    image: apache/kafka:4.1.0
    profiles: [kafka]
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:29092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:29092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]

volumes:
  decant:
  kafka:
  password:
  postgres:
  zookeeper:
  zookeeper-log:
  pinot-controller:
  pinot-server:

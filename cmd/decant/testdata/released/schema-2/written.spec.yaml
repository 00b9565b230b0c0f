version: 1
name: orders
reader:
  format: csv
  delimiter: ","
mapping:
  add_fields: true
  filter: id = 2
  time_zone: Europe/Berlin
  max_rejected: 0.5%
  columns:
    - {source: Order Date, name: ordered_at, date_order: dmy}
    - {source: amount, type: BIG_DECIMAL, role: metric}
    - {source: tags, split: ";"}
    - {source: ZIP, drop: true}
    - {name: region, expression: "substr(ZIP, 0, 2)"}
table:
  time_column: ordered_at

"""Writes the test tables of one writer, and what that writer's own reader finds in each version. Run it by make-tables.

A table's archive holds STEP/FILE for each file that a step wrote, and steps.json with each step's version, rows
and deleted files.
"""
import datetime, decimal, glob, io, json, os, shutil, struct, sys, tarfile, traceback

from pyspark.sql import SparkSession, types as T

writer, jars, out = sys.argv[1:4]
only = os.environ.get("TABLES", "").split()
ROOT = "/lake/" + writer


def spell(value, kind):
    """Gives every scalar as text, so that nothing is rounded on the way to a test."""
    if value is None:
        return None
    if isinstance(kind, T.StructType):
        return {f.name: spell(value[f.name], f.dataType) for f in kind.fields if not f.name.startswith("_hoodie_")}
    if isinstance(kind, T.ArrayType):
        return [spell(v, kind.elementType) for v in value]
    if isinstance(kind, T.MapType):
        return {spell(k, kind.keyType): spell(v, kind.valueType) for k, v in value.items()}
    if isinstance(value, datetime.datetime):
        text = value.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".")
        return text + ("Z" if isinstance(kind, T.TimestampType) else "")
    if isinstance(kind, T.FloatType):
        return next(t for t in ("%.*g" % (n, value) for n in range(1, 10)) if struct.pack("f", float(t)) == struct.pack("f", value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (bytes, bytearray)):
        return value.hex()
    return str(value).lower() if isinstance(value, bool) else str(value)


class Table:
    def __init__(self, name):
        self.name, self.path, self.files, self.entries, self.steps = name, f"{ROOT}/{name}", {}, {}, []
        self.sql_name = {"delta": f"delta.`{self.path}`", "iceberg": f"lake.{name}"}.get(writer, name)
        shutil.rmtree(self.path, ignore_errors=True)

    def run(self, *statements):
        for statement in statements:
            spark.sql(statement.replace("$T", self.sql_name))

    def create(self, columns, partitions="", **properties):
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        self.run(f"CREATE TABLE $T ({columns}) USING {writer.rstrip('01')}" + (f" PARTITIONED BY ({partitions})" if partitions else "") +
                 (f" LOCATION '{self.path}'" if writer.startswith("hudi") else "") + (f" TBLPROPERTIES ({listed})" if listed else ""))

    def java(self):
        return spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, self.sql_name)

    def read(self):
        if writer == "delta":
            return max(int(os.path.basename(f)[:20]) for f in glob.glob(self.path + "/_delta_log/*.json")), spark.read.format("delta").load(self.path)
        if writer == "iceberg":
            self.run("REFRESH TABLE $T")
            return self.java().currentSnapshot().snapshotId(), spark.table(self.sql_name)
        commits = glob.glob(self.path + "/.hoodie/*commit") + glob.glob(self.path + "/.hoodie/timeline/*commit")
        return max(os.path.basename(f)[:17] for f in commits), spark.read.format("hudi").load(self.path)

    def step(self, name, *statements, found=None):
        self.run(*statements)
        if found is None:
            version, frame = self.read()
            found = version, [spell(row, frame.schema) for row in frame.collect()]
        files = {}
        for folder, _, names in os.walk(self.path):
            for file in (os.path.join(folder, n) for n in names if not (n.startswith(".") and n.endswith(".crc"))):
                files[os.path.relpath(file, self.path)] = open(file, "rb").read()
        self.entries |= {f"{len(self.steps)}/{key}": data for key, data in files.items() if self.files.get(key) != data}
        self.steps.append({"name": name, "version": str(found[0]), "rows": sorted(found[1], key=lambda row: int(row["id"])),
                           "deleted": sorted(self.files.keys() - files.keys())})
        self.files = files


def orders(first, last, more=""):
    return f"""SELECT id, concat('customer ', id % 9), CAST(id * 1.25 AS DECIMAL(10, 2)), timestamp_seconds(1709251200 + id * 3600){more},
        element_at(array('north', 'south east', 'a/b=c%'), CAST(id % 3 + 1 AS INT)) FROM range({first}, {last + 1}, 1, 1)"""


ORDERS = "id BIGINT, customer STRING, amount DECIMAL(10, 2), placed TIMESTAMP, region STRING"


def history(t, compact):
    t.step("insert", f"INSERT INTO $T {orders(1, 30)}")
    t.step("append", f"INSERT INTO $T {orders(31, 40)}")
    t.step("delete", "DELETE FROM $T WHERE id IN (3, 7, 9, 33)")
    t.step("update", "UPDATE $T SET amount = 999.99 WHERE id IN (6, 10)")
    t.step("compact", compact)


def lake_orders(t, compact):
    history(t, compact)
    t.step("rename", "ALTER TABLE $T RENAME COLUMN customer TO buyer", "ALTER TABLE $T ADD COLUMN note STRING AFTER placed",
           "INSERT INTO $T " + orders(41, 43, ", 'late'"))
    t.step("empty", "DELETE FROM $T")


SCALARS = "flag BOOLEAN, small INT, ratio FLOAT, exact DECIMAL(9, 2), wide DECIMAL(38, 10), day DATE, at TIMESTAMP, raw BINARY, text STRING"
SCALAR_VALUES = """true, -7, CAST(1.1 AS FLOAT), -0.05, 1234567890123456789012345678.0123456789, DATE '1969-12-31',
    TIMESTAMP '2024-02-29 23:59:59.123456', X'00FF41', 'żółć "数据"'"""
NESTED = """address STRUCT<city: STRING, geo: STRUCT<lat: FLOAT, lon: DOUBLE>>, items ARRAY<STRUCT<sku: STRING, count: INT>>,
    stock MAP<STRING, STRUCT<free: INT>>, tags ARRAY<STRING>, grid ARRAY<ARRAY<INT>>"""
NESTED_VALUES = """named_struct('city', 'Oslo', 'geo', named_struct('lat', CAST(59.9 AS FLOAT), 'lon', 10.75D)),
    array(named_struct('sku', 'a"1', 'count', 2), named_struct('sku', CAST(NULL AS STRING), 'count', 3)), map('k"1', named_struct('free', 4)),
    array('x', 'y'), array(array(1, 2), CAST(array() AS ARRAY<INT>))"""


def evolving(t, widenings, **properties):
    t.create(f"id BIGINT, {SCALARS}, {NESTED}, wall TIMESTAMP_NTZ, tiny SMALLINT", **properties)
    t.step("insert", f"INSERT INTO $T SELECT 1, {SCALAR_VALUES}, {NESTED_VALUES}, TIMESTAMP_NTZ '2024-03-31 02:30:00', 5 UNION ALL SELECT 2" + ", NULL" * 16)
    t.run(*("ALTER TABLE $T " + change for change in [
        "RENAME COLUMN address.city TO town", "RENAME COLUMN address.geo.lon TO longitude", "RENAME COLUMN items.element.sku TO code",
        "RENAME COLUMN stock.value.free TO available", "ADD COLUMN address.zip STRING", "DROP COLUMN items.element.count",
        "DROP COLUMN text", "ADD COLUMN text STRING", "RENAME COLUMN flag TO was_flag", "RENAME COLUMN day TO flag", *widenings]))
    t.step("evolve", """INSERT INTO $T SELECT 3, false, 8, 2.5, 1.5, 0, DATE '2024-01-01', NULL, NULL,
        named_struct('town', 'Rome', 'geo', NULL, 'zip', '00100'), array(named_struct('code', 'b'), NULL), map('m', NULL), array(), NULL, NULL, 70000, 'new'""")


def partitioned(t, **properties):
    t.create("id BIGINT, flag BOOLEAN, small INT, ratio DOUBLE, exact DECIMAL(9, 2), day DATE, at TIMESTAMP, wall TIMESTAMP_NTZ, text STRING",
             "flag, small, ratio, exact, day, at, wall, text", **properties)
    t.step("insert", """INSERT INTO $T SELECT 1, true, -7, 2.0D, 1.5, DATE '1969-12-31', TIMESTAMP '2024-02-29 23:59:59.123456',
        TIMESTAMP_NTZ '2024-03-31 02:30:00', 'a+b %20:c' UNION ALL SELECT 2""" + ", NULL" * 8)


def many(t, **properties):
    """Has more rows than a batch, and deletes that take both sparse and dense containers in a bitmap."""
    t.create("id INT", **properties)
    t.run("INSERT INTO $T SELECT id FROM range(0, 70000, 1, 1)", "DELETE FROM $T WHERE id < 60000 AND id % 1000 != 1")
    t.step("delete", "DELETE FROM $T WHERE id >= 60000 AND id % 500 != 0 AND id < 69990")


MAPPED = {"delta.columnMapping.mode": "name"}
VECTORS = {"delta.enableDeletionVectors": "true"}


def delta_orders(t):
    t.create(ORDERS, "region", **MAPPED, **VECTORS, **{"delta.checkpointInterval": "4"})
    lake_orders(t, "OPTIMIZE $T")


def delta_evolving(t):
    evolving(t, ["ALTER COLUMN tiny TYPE INT"], **MAPPED, **{"delta.enableTypeWidening": "true"})


def delta_evolving_by_id(t):
    evolving(t, ["ALTER COLUMN tiny TYPE INT"], **{"delta.columnMapping.mode": "id", "delta.enableTypeWidening": "true"})


def delta_partitioned(t):
    partitioned(t)


def delta_many(t):
    many(t, **VECTORS)


def checkpointed(t, **properties):
    t.create(ORDERS, "region", **VECTORS, **properties, **{"delta.checkpointInterval": "2"})
    t.step("checkpoint", f"INSERT INTO $T {orders(1, 9)}", "DELETE FROM $T WHERE id = 4")
    t.step("after", "DELETE FROM $T WHERE id = 7")


def delta_checkpoint_parts(t):
    spark.conf.set("spark.databricks.delta.checkpoint.partSize", "3")
    checkpointed(t)
    spark.conf.unset("spark.databricks.delta.checkpoint.partSize")


def delta_checkpoint_v2(t):
    checkpointed(t, **{"delta.checkpointPolicy": "v2"})


def delta_rust(t):
    import deltalake, pyarrow as pa
    kinds = T.StructType().add("id", "long").add("at", "timestamp").add("day", "date").add("text", "string").add("extra", "double")

    def step(name):
        table = deltalake.DeltaTable(t.path)
        rows = pa.table(deltalake.QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all()).to_pylist()
        t.step(name, found=(table.version(), [{key: spell(value, kinds[key].dataType) for key, value in row.items()} for row in rows]))

    def rows(ids, **more):
        at = datetime.datetime(2024, 3, 1, 12, 30, 1, 500, datetime.timezone.utc)
        return pa.table({"id": ids, "at": [at] * len(ids), "day": [at.date()] * len(ids), "text": [f"a b/{i % 2}" for i in ids], **more})

    deltalake.write_deltalake(t.path, rows([1, 2, 3, 4]), partition_by=["day", "text"])
    step("insert")
    deltalake.DeltaTable(t.path).delete("id = 3")
    deltalake.DeltaTable(t.path).create_checkpoint()
    deltalake.write_deltalake(t.path, rows([5], extra=[0.25]), mode="append", schema_mode="merge")
    step("evolve")


def merge_on_read(version):
    return {"format-version": version, "write.delete.mode": "merge-on-read", "write.update.mode": "merge-on-read"}


def rewrite(t):
    return f"CALL lake.system.rewrite_data_files(table => '{t.name}', options => map('rewrite-all', 'true'))"


def iceberg_orders(t):
    t.create(ORDERS, "region", **merge_on_read(2), **{"write.delete.granularity": "partition"})
    lake_orders(t, rewrite(t))


def iceberg_orders_v1(t):
    t.create(ORDERS, "days(placed)", **{"format-version": 1, "write.metadata.compression-codec": "gzip"})
    t.step("insert", f"INSERT INTO $T {orders(1, 30)}")
    t.step("delete", "ALTER TABLE $T CREATE TAG first", "ALTER TABLE $T ADD PARTITION FIELD bucket(2, id)", "DELETE FROM $T WHERE id IN (3, 7)")
    t.run("ALTER TABLE $T CREATE BRANCH audit", "DELETE FROM $T.branch_audit WHERE id > 5")
    t.step("branch")


def iceberg_orders_v3(t):
    t.create(ORDERS, "region", **merge_on_read(3))
    t.step("delete", f"INSERT INTO $T {orders(1, 12)}", "DELETE FROM $T WHERE id IN (3, 7)")
    t.step("update", "UPDATE $T SET amount = 999.99 WHERE id IN (6, 11)")
    iceberg = spark._jvm.org.apache.iceberg
    literal, types = iceberg.expressions.Expressions.lit, iceberg.types.Types
    t.java().updateSchema().addColumn("channel", types.StringType.get(), literal("web")).addColumn("priority", types.IntegerType.get(), literal(3)).commit()
    t.step("default", "REFRESH TABLE $T", "INSERT INTO $T VALUES (13, 'x', 1, NULL, 'north', NULL, 1)")


def iceberg_evolving(t):
    evolving(t, ["ALTER COLUMN tiny TYPE BIGINT", "ALTER COLUMN ratio TYPE DOUBLE", "ALTER COLUMN exact TYPE DECIMAL(20, 2)",
                 "ALTER COLUMN address.geo.lat TYPE DOUBLE"])


def iceberg_partitioned(t):
    partitioned(t)


def iceberg_many(t):
    many(t, **merge_on_read(2))


def iceberg_many_v3(t):
    many(t, **merge_on_read(3))


def delete_equal(t, columns, keys, region=None, data=None):
    """Commits an equality delete file, as Flink does. Spark writes none, so this uses Iceberg's Java library."""
    jvm, table = spark._jvm, t.java()
    iceberg, names = jvm.org.apache.iceberg, jvm.java.util.ArrayList()
    ids = spark.sparkContext._gateway.new_array(jvm.int, len(columns))
    for i, column in enumerate(columns):
        names.add(column)
        ids[i] = table.schema().findField(column).fieldId()
    schema = table.schema().select(names)

    def record(kind, values):
        made = iceberg.data.GenericRecord.create(kind)
        for name, value in values.items():
            made.setField(name, record(made.struct().fieldType(name).asStructType(), value) if isinstance(value, dict) else value)
        return made

    def write(open_writer, kind, rows):
        files = iceberg.io.OutputFileFactory.builderFor(table, 1, 1).format(iceberg.FileFormat.PARQUET).build()
        partition = record(table.spec().partitionType(), {"region": region}) if region else None
        opened = open_writer(files.newOutputFile(), table.spec(), partition)
        for row in rows:
            opened.write(record(kind, row))
        opened.close()
        return opened

    factory = iceberg.data.GenericFileWriterFactory.Builder(table).equalityFieldIds(ids).equalityDeleteRowSchema(schema).build()
    change = table.newRowDelta().addDeletes(write(factory.newEqualityDeleteWriter, schema, keys).toDeleteFile())
    if data:
        change.addRows(write(factory.newDataWriter, table.schema(), data).toDataFile())
    change.commit()


def iceberg_equality(t):
    t.create("id INT, name STRING, owner STRUCT<team: STRING>, region STRING", "region")
    t.step("insert", """INSERT INTO $T SELECT id, IF(id % 4 = 0, NULL, concat('n', id % 4)), named_struct('team', concat('t', id % 5)),
        IF(id <= 10, 'north', 'south') FROM range(1, 21, 1, 1)""")
    delete_equal(t, ["id"], [{"id": 1}, {"id": 2}, {"id": 11}], "north", data=[{"id": 2, "name": "again", "owner": {"team": "t9"}, "region": "north"}])
    t.step("upsert")
    t.run("ALTER TABLE $T DROP PARTITION FIELD region")
    delete_equal(t, ["id", "name"], [{"id": 4, "name": None}, {"id": 13, "name": "n1"}, {"id": 14, "name": None}])
    t.step("everywhere")
    t.step("reinsert", "ALTER TABLE $T RENAME COLUMN name TO label", "ALTER TABLE $T ALTER COLUMN id TYPE BIGINT",
           "INSERT INTO $T VALUES (13, 'n1', named_struct('team', 't3'), 'south')")
    delete_equal(t, ["owner.team"], [{"owner": {"team": "t0"}}])
    t.step("nested")


def iceberg_imported(t):
    """Its files have no field ids and lack the partition columns."""
    t.create("id BIGINT, name STRING, owner STRUCT<team: STRING>, day DATE, region STRING", "day, region")
    spark.sql("""SELECT id, concat('n', id) name, named_struct('team', 'red') owner, DATE '2024-03-01' day, IF(id < 3, 'north', 'south') region
        FROM range(1, 5, 1, 1)""").write.partitionBy("day", "region").parquet(t.path + "/hive")
    t.step("import", f"CALL lake.system.add_files(table => '{t.name}', source_table => '`parquet`.`{t.path}/hive`')")
    t.step("rename", "ALTER TABLE $T RENAME COLUMN name TO label", "ALTER TABLE $T RENAME COLUMN owner.team TO squad",
           "INSERT INTO $T VALUES (5, 'n5', named_struct('squad', 'blue'), DATE '2024-03-02', 'north')")


def iceberg_orc(t):
    t.create("id BIGINT", **{"write.format.default": "orc"})
    t.step("insert", "INSERT INTO $T VALUES (1)")


KEYED = {"primaryKey": "id", "preCombineField": "id"}


def hudi_orders(t):
    t.create(ORDERS, "region", **KEYED, **{"hoodie.datasource.write.partitionpath.urlencode": "true"})
    history(t, f"CALL run_clustering(table => '{t.name}')")
    t.step("overwrite", "INSERT OVERWRITE $T PARTITION (region = 'north') SELECT 50, 'new', 1.5, TIMESTAMP '2024-03-05 00:00:00'")
    t.step("add", "ALTER TABLE $T ADD COLUMNS (note STRING)", "INSERT INTO $T " + orders(41, 41, ", 'late'"))


def hudi_archived(t):
    """Its first commits leave the timeline, and the files that later ones rewrite are cleaned away."""
    t.create(ORDERS, "region", **KEYED, **{"hoodie.datasource.write.partitionpath.urlencode": "true"})
    settings = {"hoodie.keep.min.commits": 2, "hoodie.keep.max.commits": 3, "hoodie.cleaner.commits.retained": 1, "hoodie.clean.commits.retained": 1,
                "hoodie.commits.archival.batch": 1}
    t.run(*(f"SET {key}={value}" for key, value in settings.items()))
    t.step("insert", f"INSERT INTO $T {orders(1, 6)}")
    for i in range(4):
        t.step(f"update {i}", f"UPDATE $T SET amount = {i} WHERE id = 3")
    t.run(*(f"RESET {key}" for key in settings))


def hudi_types(t):
    t.create(f"id BIGINT, {SCALARS}, {NESTED}", **KEYED)
    t.step("insert", f"INSERT INTO $T SELECT 1, {SCALAR_VALUES}, {NESTED_VALUES} UNION ALL SELECT 2" + ", NULL" * 14)


def hudi_merge_on_read(t):
    t.create("id BIGINT, name STRING", type="mor", **KEYED)
    t.step("insert", "INSERT INTO $T VALUES (1, 'a')")


HUDI = {"spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension", "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog"}
pattern, settings = {
    "delta": ("delta-*", {"spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension", "spark.databricks.delta.snapshotPartitions": 1,
                          "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog", "spark.sql.parquet.compression.codec": "zstd"}),
    "iceberg": ("iceberg-*", {"spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                              "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog", "spark.sql.catalog.lake.type": "hadoop",
                              "spark.sql.catalog.lake.warehouse": ROOT, "spark.sql.iceberg.vectorization.enabled": "false",
                              # The cache would keep the keys of equality deletes as they were before a column was widened.
                              "spark.sql.iceberg.executor-cache.enabled": "false"}),
    "hudi0": ("hudi-*-0.*", HUDI), "hudi1": ("hudi-*-1.*", HUDI),
}[writer]
builder = SparkSession.builder.master("local[1]")
for key, value in (settings | {
    "spark.driver.extraClassPath": ":".join(glob.glob(f"{jars}/{pattern}.jar")), "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": 1, "spark.sql.session.timeZone": "UTC", "spark.sql.warehouse.dir": "/lake/warehouse",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.name=lake",
}).items():
    builder = builder.config(key, value)
spark = builder.getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
if settings is HUDI:
    for setting in ["embed.timeline.server=false", "metadata.enable=false", "write.markers.type=DIRECT", "index.bloom.num_entries=50",
                    "parquet.bloom.filter.enabled=false"]:
        spark.sql("SET hoodie." + setting)

prefix, failed = writer.rstrip("01") + "_", []
for function, make in list(globals().items()):
    name = function.removeprefix(prefix)
    if function.startswith(prefix) and (not only or name in only):
        print(writer, name, flush=True)
        table = Table(name)
        try:
            make(table)
        except Exception:  # Spark is slow to start, so the other tables are still made.
            failed.append(name)
            traceback.print_exc()
            continue
        table.entries["steps.json"] = json.dumps(table.steps, ensure_ascii=False, indent=1).encode()
        with tarfile.open(f"{out}/{writer}-{name}.tar.gz", "w:gz") as archive:
            for key, data in sorted(table.entries.items()):
                entry = tarfile.TarInfo(key)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
sys.exit(f"Not written: {failed}" if failed else 0)

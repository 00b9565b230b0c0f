package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"decant/pinot"
	"decant/sandbox/java"
	"decant/sandbox/maven"
)

const pinotJobSpec = `executionFrameworkSpec:
  name: standalone
  segmentGenerationJobRunnerClassName: org.apache.pinot.plugin.ingestion.batch.standalone.SegmentGenerationJobRunner
  segmentTarPushJobRunnerClassName: org.apache.pinot.plugin.ingestion.batch.standalone.SegmentTarPushJobRunner
segmentCreationJobParallelism: %d
inputDirURI: %q
includeFileNamePattern: "glob:**/*.%s"
outputDirURI: %q
pinotFSSpecs:
  - scheme: file
    className: org.apache.pinot.spi.filesystem.LocalPinotFS
recordReaderSpec: %s
tableSpec:
  tableName: %s
  schemaURI: %q
  tableConfigURI: %q
`

const (
	buildOnly    = "jobType: SegmentCreation\n"
	buildAndPush = `jobType: SegmentCreationAndTarPush
pinotClusterSpecs:
  - controllerURI: %q
pushJobSpec: {pushParallelism: 4, pushAttempts: 2}
`
)

var recordReaders = map[string]string{
	csvFormat:     "{dataFormat: csv, className: org.apache.pinot.plugin.inputformat.csv.CSVRecordReader, configClassName: org.apache.pinot.plugin.inputformat.csv.CSVRecordReaderConfig}",
	jsonlFormat:   "{dataFormat: json, className: org.apache.pinot.plugin.inputformat.json.JSONRecordReader}",
	parquetFormat: "{dataFormat: parquet, className: org.apache.pinot.plugin.inputformat.parquet.ParquetRecordReader}",
}

func (s *session) pushes() bool { return s.wants("load") || s.wants("queries") }

// runJobOnCSV runs Pinot's job once for all the measures that need it.
func (s *session) runJobOnCSV(ctx context.Context) (m measurement, err error) {
	var target *cluster
	if s.pushes() {
		// Decant goes first, so that Pinot's push meets a warm cluster and its table can be given the same indexes.
		if _, err := s.loads(); err != nil {
			return m, err
		}
		if target, err = s.cluster(); err != nil {
			return m, err
		}
	}
	job := contender{pinotsJob + ", CSV", func(ctx context.Context) (measurement, error) { return s.runJob(ctx, s.csv, target) }}
	return job.median(ctx, 1)
}

// runJob also pushes to the target, if there is one. Its wall time ends with the last segment's writing either way.
func (s *session) runJob(ctx context.Context, in input, target *cluster) (measurement, error) {
	dir, table, ending := s.newFolder(), "events", buildOnly
	if target != nil {
		table, ending = s.newTable(ctx, target), fmt.Sprintf(buildAndPush, target.controller)
		s.theirTable = table
	}
	schema, config, err := s.pinotTable(table, in.format)
	if err := errors.Join(err, in.warm(), os.Mkdir(dir, 0o700)); err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(dir)
	out, job, schemaFile, configFile := filepath.Join(dir, "out"), filepath.Join(dir, "job.yaml"), filepath.Join(dir, "schema.json"), filepath.Join(dir, "table.json")
	spec := fmt.Sprintf(pinotJobSpec, runtime.NumCPU(), fileURI(in.dir), in.format, fileURI(out), recordReaders[in.format], table, fileURI(schemaFile), fileURI(configFile))
	program, err := pinotAdmin(ctx, dir)
	if err := errors.Join(err, writeJSON(schemaFile, schema), writeJSON(configFile, config), os.WriteFile(job, []byte(spec+ending), 0o600)); err != nil {
		return measurement{}, err
	}
	if target != nil {
		if err := s.createPeerTable(ctx, target, schema, config); err != nil {
			return measurement{}, err
		}
	}
	cmd := program.Command(ctx, "LaunchDataIngestionJob", "-jobSpecFile", job)
	cmd.Dir = dir
	began := time.Now()
	m, _, err := timeCommand(cmd)
	if err == nil && target != nil {
		err = awaitRows(ctx, target, table, in.rows)
		m.untilQueryable = time.Since(began)
	}
	if err != nil {
		return m, err
	}
	written, err := m.countSegments(out, in.rows)
	m.wall = written.Sub(began)
	return m, err
}

// newerAvro goes ahead of the 1.7 that Hadoop brings to the sandbox's jars, with which Pinot's Parquet reader fails.
const newerAvro maven.Set = "avro-1.9.2"

// pinotAdmin has the JVM's full compiler, and a heap that the job does not fill.
func pinotAdmin(ctx context.Context, tempDir string) (program java.Program, err error) {
	program.MainClass = "org.apache.pinot.tools.admin.PinotAdministrator"
	program.Options = []string{"-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-Djava.io.tmpdir=" + tempDir, "-Dpinot.admin.system.exit=true", "-Daws.disableEc2Metadata=true"}
	for _, set := range []maven.Set{newerAvro, maven.PinotCluster} {
		jars, err := java.ClassPath(ctx, set, os.Stderr)
		if err != nil {
			return program, err
		}
		program.ClassPath = append(program.ClassPath, jars...)
	}
	program.Runtime, err = java.Find(ctx)
	return program, err
}

// pinotTable is Pinot's defaults, plus null handling, which Decant always has.
func (s *session) pinotTable(name, format string) (schema pinot.Schema, config pinot.TableConfig, err error) {
	text, err := os.ReadFile(filepath.Join(s.source, "schema.json"))
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		return schema, config, err
	}
	schema.Name = name
	config = pinot.TableConfig{Name: name, Type: pinot.Offline, Index: pinot.IndexConfig{NullHandlingEnabled: true}}
	// Pinot 0.11 cannot read an ISO 8601 time into a TIMESTAMP without a transform, nor transform a column into itself.
	if format != parquetFormat {
		schema.DateTimes[0].Name = "event_ts"
		config.Ingestion = &pinot.IngestionConfig{Transforms: []pinot.TransformConfig{
			{Column: "event_ts", Function: "fromDateTime(event_time, 'yyyy-MM-dd''T''HH:mm:ss.SSSZ')"},
		}}
	}
	config.Segments = pinot.SegmentsConfig{TimeColumn: schema.DateTimes[0].Name, Replication: "1"}
	return schema, config, nil
}

// createPeerTable adds the indexes that Decant chose for its own table, so that the servers do the same work for both
// loads, and queries compare segments rather than advice. The job itself is not told of them.
func (s *session) createPeerTable(ctx context.Context, c *cluster, schema pinot.Schema, config pinot.TableConfig) error {
	ours, err := c.Table(ctx, s.ourTable)
	if err != nil {
		return err
	}
	index, chosen := &config.Index, ours.TableConfig.Index
	index.InvertedIndexColumns, index.BloomFilterColumns = chosen.InvertedIndexColumns, chosen.BloomFilterColumns
	for _, column := range chosen.RangeIndexColumns {
		if column == ours.TableConfig.Segments.TimeColumn {
			column = config.Segments.TimeColumn
		}
		index.RangeIndexColumns = append(index.RangeIndexColumns, column)
	}
	return c.CreateTable(ctx, schema, config, nil)
}

func awaitRows(ctx context.Context, c *cluster, table string, rows int) error {
	var found int
	var failure error
	err := pinot.Poll(ctx, 5*time.Minute, func() (bool, error) {
		found, failure = c.count(ctx, table) // a segment that is being loaded makes the query fail
		return found == rows, nil
	})
	if err != nil {
		return errors.Join(fmt.Errorf("a query finds %d rows of %d: %w", found, rows, err), failure)
	}
	return nil
}

func writeJSON[T any](path string, document T) error {
	text, err := json.Marshal(document)
	return errors.Join(err, os.WriteFile(path, text, 0o600))
}

func fileURI(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

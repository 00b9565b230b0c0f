package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"decant/sandbox/java"
	"decant/sandbox/maven"
)

// measureDecant builds the command as it is shipped and returns its median run. It is given no schema.
func measureDecant(ctx context.Context, input data, scratch string, runs int) (measurement, error) {
	binary := filepath.Join(scratch, "decant")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "decant/cmd/decant")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err := runQuietly(build); err != nil {
		return measurement{}, err
	}
	all := make([]measurement, runs)
	var peak int64
	for i := range all {
		out := filepath.Join(scratch, "decant-"+strconv.Itoa(i))
		args := slices.Concat([]string{"build"}, input.files, []string{"--table", table, "--out", out})
		m, err := measure(exec.CommandContext(ctx, binary, args...), out, input.rows)
		if err := errors.Join(err, os.RemoveAll(out)); err != nil {
			return measurement{}, err
		}
		all[i], peak = m, max(peak, m.peakMemory)
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	median := all[runs/2]
	median.peakMemory = peak // A memory limit must hold in every run.
	return median, nil
}

// pinotTableConfig is Pinot's defaults, plus null handling, which Decant always has. Pinot 0.11 cannot read an
// ISO 8601 time into a TIMESTAMP without a transform, nor transform a column into itself, hence the name event_ts.
const pinotTableConfig = `{
  "tableName": "events",
  "tableType": "OFFLINE",
  "segmentsConfig": {"schemaName": "events", "timeColumnName": "event_ts", "replication": "1"},
  "tableIndexConfig": {"nullHandlingEnabled": true},
  "ingestionConfig": {"transformConfigs": [
    {"columnName": "event_ts", "transformFunction": "fromDateTime(event_time, 'yyyy-MM-dd''T''HH:mm:ss.SSSZ')"}
  ]},
  "tenants": {},
  "metadata": {}
}`

const pinotJobSpec = `executionFrameworkSpec:
  name: standalone
  segmentGenerationJobRunnerClassName: org.apache.pinot.plugin.ingestion.batch.standalone.SegmentGenerationJobRunner
jobType: SegmentCreation
segmentCreationJobParallelism: %d
inputDirURI: %q
includeFileNamePattern: "glob:**/*.csv"
outputDirURI: %q
pinotFSSpecs:
  - scheme: file
    className: org.apache.pinot.spi.filesystem.LocalPinotFS
recordReaderSpec:
  dataFormat: csv
  className: org.apache.pinot.plugin.inputformat.csv.CSVRecordReader
  configClassName: org.apache.pinot.plugin.inputformat.csv.CSVRecordReaderConfig
tableSpec:
  tableName: events
  schemaURI: %q
  tableConfigURI: %q
`

// measurePinot runs Pinot's job with a thread for each core, the JVM's full compiler and a heap that it does not fill.
func measurePinot(ctx context.Context, input data, scratch string) (measurement, error) {
	jvm, err := java.Find(ctx)
	if err != nil {
		return measurement{}, err
	}
	jars, err := java.ClassPath(ctx, maven.PinotCluster, os.Stderr)
	if err != nil {
		return measurement{}, err
	}
	schemaJSON, err := os.ReadFile(input.schema)
	if err != nil {
		return measurement{}, err
	}
	schemaJSON = bytes.Replace(schemaJSON, []byte(`"event_time"`), []byte(`"event_ts"`), 1)
	out, job := filepath.Join(scratch, "pinot"), filepath.Join(scratch, "job.yaml")
	schema, config := filepath.Join(scratch, "schema.json"), filepath.Join(scratch, "table.json")
	spec := fmt.Appendf(nil, pinotJobSpec, runtime.NumCPU(), fileURI(input.dir), fileURI(out), fileURI(schema), fileURI(config))
	if err := errors.Join(os.WriteFile(schema, schemaJSON, 0o600), os.WriteFile(config, []byte(pinotTableConfig), 0o600), os.WriteFile(job, spec, 0o600)); err != nil {
		return measurement{}, err
	}
	program := java.Program{
		Runtime:   jvm,
		ClassPath: jars,
		MainClass: "org.apache.pinot.tools.admin.PinotAdministrator",
		Options:   []string{"-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-Djava.io.tmpdir=" + scratch, "-Dpinot.admin.system.exit=true"},
	}
	cmd := program.Command(ctx, "LaunchDataIngestionJob", "-jobSpecFile", job)
	cmd.Dir = scratch
	return measure(cmd, out, input.rows)
}

func fileURI(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

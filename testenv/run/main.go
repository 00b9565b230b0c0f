// Command run starts Postgres, Kafka and a Pinot with two servers, runs `go test` against them and stops them.
//
//	go run ./testenv/run [go test arguments]    # by default ./...
//	go run ./testenv/run -serve                 # prints the variables and stays, for many runs of plain `go test`
//
// A service that the environment already names is used as it is.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"decant/sandbox"
	"decant/testenv"
	"decant/testenv/securekafka"
)

// sharedPinot is set up so that no test's outcome depends on when it runs, or on what runs beside it.
var sharedPinot = sandbox.PinotOptions{
	Servers: 2, Progress: os.Stderr,
	Settings: map[string]string{
		// These first run at a random moment, minutes after the start, and would delete segments and restart consumers
		// under some test. A test that needs one starts it for its own table.
		"controller.retentionManager.initialDelayInSeconds":            "86400",
		"controller.realtime.segment.validation.initialDelayInSeconds": "86400",
		// The usual 10 s can pass on a busy machine. The client waits for 30.
		"pinot.broker.timeoutMs": "25000",
		// A query reads a server's segments in turn, however many cores Pinot counts.
		"pinot.server.query.executor.max.execution.threads": "1",
	},
	// Pinot 0.11 serves HTTP with two threads a core, and a few requests that wait would hold up every other test's.
	JVMOptions: []string{"-XX:ActiveProcessorCount=8"},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) (err error) {
	var variables []string
	if os.Getenv(testenv.DatabaseVariable) == "" {
		postgres, startErr := sandbox.StartPostgres(ctx, sandbox.PostgresOptions{Progress: os.Stderr})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Err(), postgres.Stop()) }()
		variables = append(variables, testenv.DatabaseVariable+"="+postgres.URL)
	}
	if os.Getenv(testenv.ControllerVariable) == "" {
		pinot, startErr := sandbox.StartPinot(ctx, sharedPinot)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, pinot.Err(), pinot.Stop()) }()
		fmt.Fprintln(os.Stderr, "Pinot logs to", pinot.LogFile)
		variables = append(variables, testenv.ControllerVariable+"="+pinot.Controller, testenv.BrokerVariable+"="+pinot.Broker)
	}
	if os.Getenv(testenv.KafkaVariable) == "" {
		kafka, startErr := securekafka.Start(ctx, os.Stderr)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, kafka.Err(), kafka.Stop()) }()
		variables = append(variables, testenv.KafkaVariable+"="+kafka.Address, testenv.KafkaSecurityVariable+"="+kafka.SecurityFile)
	}
	if slices.Equal(args, []string{"-serve"}) {
		for _, variable := range variables {
			fmt.Printf("export '%s'\n", variable)
		}
		<-ctx.Done()
		return nil
	}
	test := exec.CommandContext(ctx, "go", testArguments(args)...)
	test.Env = append(os.Environ(), variables...)
	test.Stdout, test.Stderr = os.Stdout, os.Stderr
	// `go test` passes no signal on to the test programs, so interrupt their whole group.
	test.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	test.Cancel = func() error { return syscall.Kill(-test.Process.Pid, syscall.SIGINT) }
	test.WaitDelay = 10 * time.Second
	if err := test.Run(); err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	return nil
}

// testArguments adds defaults that args may override: a timeout that suits real services, and every package.
func testArguments(args []string) []string {
	all := []string{"test", "-timeout=60m"}
	if !slices.ContainsFunc(args, namesPackage) {
		all = append(all, "./...")
	}
	return append(all, args...)
}

func namesPackage(arg string) bool {
	return arg == "." || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") || strings.HasPrefix(arg, "decant/")
}

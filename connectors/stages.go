package connectors

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// The time that each stage of a test may take.
const (
	networkStageTime = 4 * time.Second
	sourceStageTime  = 10 * time.Second
)

// Stages returns the stages that every test has, in order.
func Stages() []Stage { return []Stage{ResolveName, OpenPort, TLS, Login, List, Read} }

// Step tries one Stage. Run must return when its context ends, and should not retry.
type Step struct {
	Stage Stage
	Run   func(context.Context) Check
}

// Pass returns the outcome of a Step that went well.
func Pass(format string, args ...any) Check {
	return Check{Verdict: Passed, Detail: fmt.Sprintf(format, args...)}
}

// Skip returns the outcome of a Step that does not apply.
func Skip(format string, args ...any) Check {
	return Check{Verdict: Skipped, Detail: fmt.Sprintf(format, args...)}
}

// Fail returns the outcome of a Step that failed: what happened, and what to do about it.
func Fail(detail, remedy string) Check { return Check{Verdict: Failed, Detail: detail, Remedy: remedy} }

// RunSteps returns a Check for all Stages and each further Step, giving each a few seconds. A stage without a Step is skipped,
// as are those after a failure.
func RunSteps(ctx context.Context, steps ...Step) []Check {
	var checks []Check
	failed := false
	for _, stage := range []Stage{ResolveName, OpenPort, TLS, Login, Brokers, List, Read, SchemaRegistry, Prerequisites, Kafka, KafkaConnect} {
		i := slices.IndexFunc(steps, func(s Step) bool { return s.Stage == stage })
		if i < 0 && !slices.Contains(Stages(), stage) {
			continue
		}
		check := Skip("Does not apply to this source.")
		if failed {
			check = Skip("Not tried, because an earlier stage failed.")
		} else if i >= 0 {
			check = steps[i].try(ctx)
		}
		check.Stage = stage
		failed = failed || check.Verdict == Failed
		checks = append(checks, check)
	}
	return checks
}

func (s Step) try(ctx context.Context) Check {
	limit := sourceStageTime
	if s.Stage == ResolveName || s.Stage == OpenPort || s.Stage == TLS {
		limit = networkStageTime
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if ctx.Err() == nil {
		if check := s.Run(limited); check.Verdict != Failed || ctx.Err() == nil {
			return check
		}
	}
	return Fail("The test was stopped before this stage ended.", "Run the test again.")
}

// FirstFailure returns the Check that failed, if one did.
func FirstFailure(checks []Check) (Check, bool) {
	if i := slices.IndexFunc(checks, func(c Check) bool { return c.Verdict == Failed }); i >= 0 {
		return checks[i], true
	}
	return Check{}, false
}

package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"decant/problem"
)

// Budget is how many rows a run may reject and still publish: the larger of a count and a share.
type Budget struct {
	rows    int64
	percent float64
}

// ParseBudget reads a count such as "25" or a share such as "0.5%". Empty means the larger of 1% and 10 rows.
func ParseBudget(text string) (Budget, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Budget{rows: 10, percent: 1}, nil
	}
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && percent >= 0 && percent <= 100 {
			return Budget{percent: percent}, nil
		}
	} else if rows, err := strconv.ParseInt(text, 10, 64); err == nil && rows >= 0 {
		return Budget{rows: rows}, nil
	}
	return Budget{}, problem.New(problem.Invalid,
		"The error budget %q is neither a count nor a share; write it like 25 or 0.5%%.", text).At("mapping.max_rejected")
}

// Allowed returns how many of so many rows may be rejected.
func (b Budget) Allowed(rows int64) int64 {
	const roundingSlack = 1e-9 // 0.57% of 10,000 is 57, not 56.999…
	return max(b.rows, int64(float64(rows)*b.percent/100+roundingSlack))
}

func (b Budget) String() string {
	switch {
	case b.percent == 0:
		return strconv.FormatInt(b.rows, 10)
	case b.rows == 0:
		return fmt.Sprintf("%g%%", b.percent)
	default:
		return fmt.Sprintf("the larger of %g%% and %d rows", b.percent, b.rows)
	}
}

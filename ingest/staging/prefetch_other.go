//go:build !linux

package staging

import "os"

func willNeed(*os.File, int64, int64) {}

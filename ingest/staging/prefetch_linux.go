package staging

import (
	"os"

	"golang.org/x/sys/unix"
)

// willNeed is only advice, so a failure, as on a file that has been closed meanwhile, does not matter.
func willNeed(file *os.File, offset, size int64) {
	// Linux heeds only so much of one call.
	const step = 512 << 10
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			for done := int64(0); done < size; done += step {
				_ = unix.Fadvise(int(fd), offset+done, min(step, size-done), unix.FADV_WILLNEED)
			}
		})
	}
}

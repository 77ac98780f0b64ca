package localcluster

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no parent-death signal: after a kill -9 the children run on until Cleanup or the next Start.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// identity tells a running process from every other that had or will have its pid: by start time.
func identity(pid int) (id string, running bool) {
	const zombie = 5 // SZOMB in sys/proc.h.
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Proc.P_stat == zombie {
		return "", false
	}
	return fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec), true
}

package linux

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Whichever program has this package can be a guest's first process, a test too.
func init() {
	if len(os.Args) == 0 || os.Args[0] != initName {
		return
	}
	if err := runInit(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// runInit passes its input to the context service. It adopts every orphan below it, so that even a daemon in a session
// of its own is found, and kills them all when its input ends. That is also so when the sandbox is killed.
func runInit() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}
	exited, ended := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exited, syscall.SIGCHLD)
	signal.Notify(ended, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	service := exec.Command("/bin/sh", "-c", contextService)
	service.Stdout, service.Stderr = os.Stdout, os.Stderr
	service.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A script that signals its own group must not hit this process.
	input, err := service.StdinPipe()
	if err != nil {
		return err
	}
	if err := service.Start(); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, os.Stdin)
		_, _ = io.Copy(io.Discard, os.Stdin) // The guest outlives a service that has died.
		ended <- syscall.SIGHUP
	}()
	for {
		select {
		case <-exited:
			reap()
		case <-ended:
			return killDescendants()
		}
	}
}

// reap collects the children that have ended, and tells whether any is left.
func reap() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

// killDescendants signals only children, whose IDs no other process can get until they are reaped here.
// Their own children then become ours.
func killDescendants() error {
	for reap() {
		entries, err := os.ReadDir("/proc")
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err != nil || parentOf(pid) != os.Getpid() {
				continue
			} else if err := syscall.Kill(pid, syscall.SIGKILL); errors.Is(err, syscall.EPERM) {
				return fmt.Errorf("ending process %d: %w", pid, err)
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// parentOf returns 0 for a process that has gone.
func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// After the program's name, which may hold spaces and brackets, come the state and the parent.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

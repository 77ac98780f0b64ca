package localcluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCleanupKillsOnlyTheRecordedProcess(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	pids := filepath.Join(dir, "pids")
	sleeper := func() int {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		cmd.SysProcAttr = childAttributes()
		g.Expect(cmd.Start()).To(Succeed())
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd.Process.Pid
	}
	running := func(pid int) bool {
		_, running := identity(pid)
		return running
	}
	leftover, successor := sleeper(), sleeper()
	g.Expect(record(pids, leftover)).Error().NotTo(HaveOccurred())
	// What is on disk after a recorded process has ended and its pid has been given to another.
	g.Expect(writeFile(filepath.Join(pids, strconv.Itoa(successor)+recordSuffix), []byte("an earlier process"))).To(Succeed())

	g.Expect(Cleanup(dir)).To(Succeed())
	g.Expect(running(leftover)).To(BeFalse())
	g.Expect(running(successor)).To(BeTrue())
	g.Expect(os.ReadDir(pids)).To(BeEmpty())
}

func TestCleanupOfAnAbsentFolderMakesNone(t *testing.T) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "absent")
	g.Expect(Cleanup(dir)).To(Succeed())
	g.Expect(dir).NotTo(BeAnExistingFile())
}

package framework

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const logLinesShown = 25

// DumpIfFailed prints the conditions, the back ends' state and the end of each log, if the spec has failed.
// It belongs in a JustAfterEach, which runs before anything is cleaned up.
func (s *Sandbox) DumpIfFailed(ctx context.Context) {
	if !CurrentSpecReport().Failed() {
		return
	}
	for _, path := range append(s.managerLogs(), s.control.Folder().Log()) {
		dumpLog(path)
	}
	status, err := Command{Program: s.Env.Program("omnebula"), Args: []string{"sandbox", "status"}, Environ: s.Env.Environ()}.Run(ctx)
	if err != nil {
		status = err.Error()
	}
	GinkgoWriter.Printf("=== The back ends\n%s\n=== The objects\n", status)
	for _, object := range s.Objects(ctx, corev1.NamespaceAll) {
		dumpObject(&object)
	}
}

// managerLogs returns the paths of the logs of Cluster API core and of the providers.
func (s *Sandbox) managerLogs() []string {
	GinkgoHelper()
	dir := filepath.Join(s.control.Folder().Cluster(), "logs")
	entries, err := os.ReadDir(dir)
	Expect(err).NotTo(HaveOccurred())
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.Contains(name, "controller-manager") && !strings.HasPrefix(name, "kube-") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func dumpLog(path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		text = []byte(err.Error())
	}
	lines := slices.Collect(strings.Lines(string(text)))
	GinkgoWriter.Printf("=== The end of %s\n%s\n", filepath.Base(path), strings.Join(lines[max(0, len(lines)-logLinesShown):], ""))
}

// dumpObject leaves out the conditions without a message, which are those that have nothing to report.
func dumpObject(object *unstructured.Unstructured) {
	var view struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &view)).To(Succeed())
	GinkgoWriter.Printf("%s/%s\n", object.GetNamespace(), nameOf(object))
	if object.GetDeletionTimestamp() != nil {
		GinkgoWriter.Printf("    being deleted, held by %v\n", object.GetFinalizers())
	}
	for _, c := range view.Status.Conditions {
		if c.Message != "" {
			GinkgoWriter.Printf("    %s=%s %s: %s\n", c.Type, c.Status, c.Reason, strings.ReplaceAll(c.Message, "\n", "\n        "))
		}
	}
}

package seed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/statedir"
)

// TestMain is the daemon when Start runs this program as one.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "seed" {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		err := Serve(ctx, os.Args[4])
		if stop(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	ctrllog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	m.Run()
}

const clusterWithItsKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.cluster.x-k8s.io
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: Cluster, plural: clusters}
  versions:
    - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, namespace: default}
`

const placedInstance = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceinstances.addons.cluster.x-k8s.io
spec:
  group: addons.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: ServiceInstance, plural: serviceinstances}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ServiceInstance, metadata: {name: waiting, namespace: default}, spec: {}}
---
{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ServiceInstance, metadata: {name: db, namespace: default}, spec: {instanceID: i1}}
---
apiVersion: v1
kind: Secret
metadata:
  name: i1-record
  namespace: default
  labels: {omnebula.cluster.x-k8s.io/service-record: i1}
  annotations: {omnebula.cluster.x-k8s.io/service-instance: default/db}
`

// emptySeed makes a seed that has no providers, and has not run yet.
func emptySeed(t *testing.T) folder {
	f := folder(filepath.Join(t.TempDir(), "seed"))
	NewWithT(t).Expect(markerFormat.Write(f.marker(), marker{})).To(Succeed())
	t.Cleanup(func() { NewWithT(t).Expect(Stop(context.Background(), string(f))).To(Succeed()) })
	return f
}

func (f folder) pid(g Gomega) int {
	m, err := markerFormat.Read(f.marker())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.PID).To(BeNumerically(">", 1))
	return m.PID
}

func (f folder) children() (pids []int) {
	records, _ := filepath.Glob(filepath.Join(f.cluster(), "pids", "*.pid"))
	for _, record := range records {
		digits, _, _ := strings.Cut(filepath.Base(record), ".")
		if pid, err := strconv.Atoi(digits); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (f folder) change(g Gomega, change func(client.Client) error) {
	g.Eventually(func() error {
		config, err := f.target().RESTConfig()
		if err != nil {
			return err
		}
		c, err := client.New(config, client.Options{})
		if err != nil {
			return err
		}
		return change(c)
	}).Should(Succeed())
}

func TestASeedKeepsItsClusterThroughEverything(t *testing.T) {
	g, ctx, f := NewWithT(t), t.Context(), emptySeed(t)
	dir := string(f)
	start := func() error {
		_, err := Start(ctx, Options{Dir: dir}, nil)
		return err
	}
	holdsProd := MatchError(func(err error) bool {
		holds, ok := errors.AsType[*HoldsError](err)
		return ok && slices.Equal(holds.Clusters, []string{"default/prod"})
	}, "holds default/prod")

	t.Log("Two starts at once give one private seed")
	g.Expect(os.Chmod(dir, 0o755)).To(Succeed())
	var both errgroup.Group
	both.Go(start)
	both.Go(start)
	g.Expect(both.Wait()).To(Succeed())
	log, err := os.ReadFile(f.daemon().Log)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(log)).NotTo(ContainSubstring(localcluster.ErrInUse.Error()))
	g.Expect(f.children()).To(HaveLen(2))
	g.Expect(os.Stat(dir)).To(HaveField("Mode()", os.ModeDir|0o700))

	objects, err := localcluster.ParseManifest([]byte(clusterWithItsKind))
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		f.change(g, func(c client.Client) error { return c.Create(ctx, object.DeepCopy()) })
	}
	g.Expect(Remove(ctx, dir)).To(holdsProd)

	t.Log("It starts its control plane again by itself")
	daemon, victim := f.pid(g), f.children()[0]
	g.Expect(syscall.Kill(victim, syscall.SIGKILL)).To(Succeed())
	g.Eventually(f.children).Should(And(HaveLen(2), Not(ContainElement(victim))))
	g.Expect(Clusters(ctx, dir)).To(ConsistOf("default/prod"))
	g.Expect(f.pid(g)).To(Equal(daemon))

	t.Log("Killed, it still refuses to be removed")
	g.Expect(syscall.Kill(daemon, syscall.SIGKILL)).To(Succeed())
	g.Eventually(Inspect).WithArguments(dir).Should(HaveField("Running", false))
	g.Expect(Remove(ctx, dir)).To(holdsProd)
	g.Expect(f.children()).To(BeEmpty())

	t.Log("It starts from disk, and stays for an instance whose record has moved away")
	g.Expect(start()).To(Succeed())
	f.change(g, func(c client.Client) error {
		return c.Delete(ctx, &unstructured.Unstructured{Object: objects[1].Object})
	})
	objects, err = localcluster.ParseManifest([]byte(placedInstance))
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects[:3] {
		f.change(g, func(c client.Client) error { return c.Create(ctx, object.DeepCopy()) })
	}
	g.Expect(Remove(ctx, dir)).To(MatchError(ContainSubstring("only copy of ServiceInstance default/db, whose")))

	t.Log("It goes with an instance whose cluster was deleted")
	f.change(g, func(c client.Client) error { return c.Create(ctx, objects[3].DeepCopy()) })
	children := f.children()
	g.Expect(Remove(ctx, dir)).To(Succeed())
	g.Expect(os.ReadDir(filepath.Dir(dir))).To(BeEmpty())
	for _, pid := range children {
		g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	g, f := NewWithT(t), emptySeed(t)
	assets := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(assets, "kube-apiserver"), []byte("#!/bin/sh\necho out of luck\nexit 3\n"), 0o700)).To(Succeed())
	t.Setenv("PATH", os.Getenv("KUBEBUILDER_ASSETS")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KUBEBUILDER_ASSETS", assets)

	_, err := Start(t.Context(), Options{Dir: string(f)}, nil)
	g.Expect(err).To(MatchError(And(ContainSubstring("out of luck"), ContainSubstring(f.daemon().Log))))
}

func TestFoldersThatHoldNoSeed(t *testing.T) {
	g, ctx, dir := NewWithT(t), t.Context(), t.TempDir()
	notes := filepath.Join(dir, "notes")
	g.Expect(statedir.WriteFile(notes, nil)).To(Succeed())
	for _, dir := range []string{dir, filepath.Join(dir, "absent")} {
		_, err := Start(ctx, Options{Dir: dir}, nil)
		g.Expect(err).To(MatchError(ErrNoSeed))
		g.Expect(Discard(ctx, dir)).To(Succeed())
		g.Expect(StopAll(ctx, dir)).To(Succeed())
	}
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", "notes")))
}

func TestAnInterruptedRemovalIsFinished(t *testing.T) {
	g, f := NewWithT(t), emptySeed(t)
	g.Expect(os.Rename(string(f), string(f)+".removed")).To(Succeed())
	g.Expect(Remove(t.Context(), string(f))).To(Succeed())
	g.Expect(os.ReadDir(filepath.Dir(string(f)))).To(BeEmpty())
}

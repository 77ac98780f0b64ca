// Package demo creates a cluster in a sandbox with the commands that a user would type.
package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/shellword"
)

const (
	clusterName   = "demo"
	namespace     = "default"
	controlPlanes = 3
	workers       = 2
)

// Run creates the cluster "demo", or brings it back to its first size, and waits up to limit for it.
func Run(ctx context.Context, box *sandbox.Client, limit time.Duration, out io.Writer) error {
	env, err := box.Env(ctx)
	if err != nil {
		return err
	}
	cluster, err := newObserver(env.Variables["KUBECONFIG"])
	if err != nil {
		return err
	}
	sh := shell{env: env, out: out}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	if err := cluster.awaitNotDeleting(limited, out); err != nil {
		return fmt.Errorf("waiting for the last demo's cluster to go: %w", err)
	}
	if err := create(ctx, sh); err != nil {
		return err
	}
	waitErr := cluster.awaitAvailable(limited, out)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := sh.show(ctx, nil, "clusterctl", "describe", "cluster", clusterName, "--namespace", namespace); err != nil {
		return err
	}
	if waitErr != nil {
		return fmt.Errorf("the cluster was not available after %s: %w\nthe sandbox is still up; its logs are in %s", limit, waitErr, box.Folder().Data())
	}
	return showNodes(ctx, sh, box.Folder().Data(clusterName+".kubeconfig"))
}

func create(ctx context.Context, sh shell) error {
	manifests, err := sh.capture(ctx, "clusterctl", "generate", "cluster", clusterName,
		"--infrastructure", release.Name+":"+release.DefaultVersion, "--target-namespace", namespace,
		"--control-plane-machine-count", strconv.Itoa(controlPlanes), "--worker-machine-count", strconv.Itoa(workers))
	if err != nil {
		return err
	}
	return sh.show(ctx, manifests, "kubectl", "apply", "-f", "-")
}

func showNodes(ctx context.Context, sh shell, path string) error {
	kubeconfig, err := sh.capture(ctx, "clusterctl", "get", "kubeconfig", clusterName, "--namespace", namespace)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return err
	}
	return sh.show(ctx, nil, "kubectl", "--kubeconfig", path, "get", "nodes")
}

// NextSteps says how to go on after the demo. program is how the user calls the CLI.
func NextSteps(program string, f sandbox.Folder) string {
	return fmt.Sprintf(`
The sandbox is still up. To go on:

  eval "$(%[1]s sandbox env --dir %[2]s)"
  kubectl scale machinedeployment %[3]s-md-0 --replicas 4    # scale the workers
  kubectl scale omnicontrolplane %[3]s --replicas 5          # scale the control plane
  omnebula sandbox status                                   # see the VMs, and what Omni holds
  kubectl delete cluster %[3]s                               # delete the cluster
  omnebula sandbox down                                     # stop the sandbox
`, shellword.Program(program), shellword.Quote(string(f)), clusterName)
}

// shell runs the sandbox's programs, and echoes each command.
type shell struct {
	env sandbox.Env
	out io.Writer
}

func (s shell) show(ctx context.Context, input []byte, program string, args ...string) error {
	return s.run(ctx, input, s.out, program, args)
}

func (s shell) capture(ctx context.Context, program string, args ...string) ([]byte, error) {
	var output bytes.Buffer
	err := s.run(ctx, nil, &output, program, args)
	return output.Bytes(), err
}

func (s shell) run(ctx context.Context, input []byte, output io.Writer, program string, args []string) error {
	words := []string{program}
	for _, arg := range args {
		words = append(words, shellword.Quote(arg))
	}
	if _, err := fmt.Fprintf(s.out, "\n$ %s\n", strings.Join(words, " ")); err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, s.env.Program(program), args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.env.Environ(), bytes.NewReader(input), output, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	_, err := s.out.Write(complaint.Bytes())
	return err
}

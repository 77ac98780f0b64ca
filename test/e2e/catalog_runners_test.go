package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/omnebula/omnebula/test/e2e/framework"
)

// ciEvent is what starts a pipeline.
type ciEvent int

const (
	mergeRequest ciEvent = iota
	forkRequest
	merge
)

// ciConditions gives the events for which each condition in the example's files holds.
var ciConditions = map[string][]ciEvent{
	"":             {mergeRequest, forkRequest, merge},
	"pull_request": {mergeRequest, forkRequest},
	"push":         {merge},
	"github.event.pull_request.head.repo.full_name == github.repository":                                                  {mergeRequest},
	`$CI_PIPELINE_SOURCE == "merge_request_event"`:                                                                        {mergeRequest, forkRequest},
	`$CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID`: {mergeRequest},
	"$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH":                                                                             {merge},
}

func (e ciEvent) meets(condition string) bool {
	Expect(ciConditions).To(HaveKey(condition), "the spec does not know what this condition means")
	return slices.Contains(ciConditions[condition], e)
}

// catalogRepository is a copy of examples/catalog, with the secrets of its CI system.
type catalogRepository struct {
	dir string
	// secrets are for every job but a fork's, and kubeconfig is for the environment production.
	secrets    map[string]string
	kubeconfig string
}

// ciRunner runs the commands that a CI system would run, and returns what they print.
type ciRunner func(*catalogRepository, context.Context, ciEvent) (string, error)

func (r *catalogRepository) read(name string, into any) {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Unmarshal(text, into)).To(Succeed())
}

// checkout gives a job the files, and nothing that an earlier job has left.
func (r *catalogRepository) checkout() string {
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(dir, os.DirFS(r.dir))).To(Succeed())
	return dir
}

func runCIScript(ctx context.Context, dir, script string, variables ...map[string]string) (string, error) {
	environ := []string{"PATH=/usr/bin:/bin:/sbin", "HOME=" + dir}
	for _, some := range variables {
		for name, value := range some {
			environ = append(environ, name+"="+value)
		}
	}
	return framework.Command{Program: "bash", Args: []string{"--noprofile", "--norc", "-eo", "pipefail", "-c", script}, Environ: environ, Dir: dir}.Run(ctx)
}

type gitLabJob struct {
	Stage, Environment string
	Rules              []struct{ If string }
	Script             []string
}

func (r *catalogRepository) gitLab(ctx context.Context, event ciEvent) (printed string, err error) {
	var file struct {
		Stages    []string
		Variables map[string]string
		Default   struct {
			BeforeScript []string `yaml:"before_script"`
		}
		Jobs map[string]gitLabJob `yaml:",inline"`
	}
	r.read(".gitlab-ci.yml", &file)
	for _, stage := range file.Stages {
		for _, job := range file.Jobs {
			if job.Stage != stage || !slices.ContainsFunc(job.Rules, func(rule struct{ If string }) bool { return event.meets(rule.If) }) {
				continue
			}
			variables := []map[string]string{file.Variables}
			if event != forkRequest {
				variables = append(variables, r.secrets)
			}
			if job.Environment == "production" {
				path := filepath.Join(GinkgoT().TempDir(), "KUBECONFIG")
				Expect(os.WriteFile(path, []byte(r.kubeconfig), 0o600)).To(Succeed())
				variables = append(variables, map[string]string{"KUBECONFIG": path})
			}
			out, err := runCIScript(ctx, r.checkout(), strings.Join(slices.Concat(file.Default.BeforeScript, job.Script), "\n"), variables...)
			if printed += out; err != nil {
				return printed, err
			}
		}
	}
	return printed, nil
}

type gitHubJob struct {
	Environment string
	Steps       []struct {
		If, Run string
		Env     map[string]string
	}
}

func (r *catalogRepository) gitHub(ctx context.Context, event ciEvent) (printed string, err error) {
	for _, name := range []string{"check.yml", "apply.yml"} {
		var file struct {
			On   yaml.Node
			Env  map[string]string
			Jobs map[string]gitHubJob
		}
		r.read(filepath.Join(".github", "workflows", name), &file)
		trigger := file.On
		if trigger.Kind == yaml.MappingNode {
			trigger = *trigger.Content[0]
		}
		if !event.meets(trigger.Value) {
			continue
		}
		for _, job := range file.Jobs {
			out, err := r.runGitHubJob(ctx, event, job, file.Env)
			if printed += out; err != nil {
				return printed, err
			}
		}
	}
	return printed, nil
}

func (r *catalogRepository) runGitHubJob(ctx context.Context, event ciEvent, job gitHubJob, env map[string]string) (printed string, err error) {
	secrets := map[string]string{}
	expression := func(name string) string { return fmt.Sprintf("${{ secrets.%s }}", name) }
	for name, value := range r.secrets {
		if event != forkRequest {
			secrets[expression(name)] = value
		}
	}
	if job.Environment == "production" {
		secrets[expression("KUBECONFIG")] = r.kubeconfig
	}
	dir := r.checkout()
	const addPaths = `if [ -f "$GITHUB_PATH" ]; then PATH="$(cat "$GITHUB_PATH"):$PATH"; fi` + "\n"
	for _, step := range job.Steps {
		Expect(step.Run).NotTo(ContainSubstring("${{"), "an expression in a command would let a branch's name or a title run")
		if step.Run == "" || !event.meets(step.If) {
			continue
		}
		own := map[string]string{"GITHUB_PATH": filepath.Join(dir, ".path")}
		for name, value := range step.Env {
			own[name] = secrets[value]
		}
		out, err := runCIScript(ctx, dir, addPaths+step.Run, env, own)
		if printed += out; err != nil {
			return printed, err
		}
	}
	return printed, nil
}

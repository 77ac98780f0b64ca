package seedvm

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/doctor"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/up"
)

// Job is the spec: all that `up` needs in the VM, which has none of the user's files or variables. It holds secrets.
type Job struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Documents []json.RawMessage `json:"documents"`

	// Install names no path of the launcher's. Bundle only says whether there is one.
	Install          install.Options `json:"install"`
	RegistryPassword string          `json:"registryPassword,omitempty"`
	// CertManager is the manifest, if the user gave it as a file.
	CertManager []byte `json:"certManager,omitempty"`

	NoPivot       bool           `json:"noPivot,omitempty"`
	IgnoredChecks []doctor.Check `json:"ignoredChecks,omitempty"`
	Timeout       time.Duration  `json:"timeout,omitempty"`
}

func newJob(o up.Options) (job Job, err error) {
	job = Job{
		Namespace: o.Input.Namespace, Name: o.Input.Name, Install: o.Install, RegistryPassword: o.Install.Password,
		NoPivot: o.NoPivot, IgnoredChecks: o.IgnoredChecks, Timeout: o.Timeout,
	}
	for _, document := range o.Input.Documents {
		job.Documents = append(job.Documents, document.JSON)
	}
	job.Install.Dist = ""
	if o.Install.Bundle != "" {
		// The start script checks only the programs. The digest covers the rest of what the VM downloads.
		b, err := bundle.Open(o.Install.Bundle)
		if err != nil {
			return Job{}, err
		}
		defer func() { _ = b.Close() }()
		job.Install.Bundle, job.Install.BundleDigest = bundleFile, b.Digest.String()
	}
	for from, to := range o.Install.Mirrors {
		if isURL(from) && !isURL(to) {
			return Job{}, fmt.Errorf("--mirror %s=%s is a folder, which the seed VM does not have: serve it, and give its URL", from, to)
		}
	}
	if location := o.Install.CertManager; location != "" && !isURL(location) {
		job.Install.CertManager = ""
		job.CertManager, err = os.ReadFile(location)
	}
	return job, err
}

// documents reads each on its own, as files of their own would be.
func (j Job) documents() (all []manifest.Document, err error) {
	for i, text := range j.Documents {
		documents, problems := manifest.Parse(fmt.Sprintf("document %d", i+1), text)
		if err := problems.Err(); err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

// secrets returns the registry's password and the values of all Secrets.
func (j Job) secrets() []string {
	secrets := []string{j.RegistryPassword}
	for _, text := range j.Documents {
		var secret corev1.Secret
		if json.Unmarshal(text, &secret) != nil || secret.Kind != "Secret" {
			continue
		}
		for _, value := range secret.Data {
			secrets = append(secrets, string(value))
		}
		for _, value := range secret.StringData {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

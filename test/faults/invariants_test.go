package faults_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// checkInvariants runs after each write to a back end, and once a second.
func (r *run) checkInvariants() {
	r.mu.Lock()
	clusters := slices.Clone(r.clusters)
	r.mu.Unlock()
	for _, c := range clusters {
		for _, check := range []func() error{c.oneHostPerMachine, c.oneOwnerPerHost, c.foreignUnchanged, c.quorumSafe} {
			if err := check(); err != nil {
				r.violate("cluster %s: %v", c.name, err)
			}
		}
	}
	r.collectCredentials()
}

// holding is a VM or a host, and the machine for which the back end says that it is.
type holding struct{ host, machine string }

func (c *cluster) holdings() (held []holding) {
	if c.one != nil {
		for _, vm := range c.one.VMs() {
			if vm.Name != foreignName {
				held = append(held, holding{fmt.Sprint("VM ", vm.ID), vm.Name})
			}
		}
	}
	if c.site != nil {
		for _, group := range c.site.Groups() {
			if group.ExclusiveGroup != "" && group.Description != foreignName {
				held = append(held, holding{group.Label, group.Description})
			}
		}
	}
	labels, _ := safe.StateListAll[*omnires.MachineLabels](context.Background(), c.omni.State()) // It is in memory.
	for host := range labels.All() {
		if machine, _ := host.Metadata().Annotations().Get(omnitemplate.ReservedForAnnotation); machine != "" && machine != foreignName {
			held = append(held, holding{"host " + host.Metadata().ID(), machine})
		}
	}
	return held
}

func (c *cluster) oneHostPerMachine() error {
	hosts := map[string]string{}
	for _, held := range c.holdings() {
		if other, taken := hosts[held.machine]; taken {
			return fmt.Errorf("%s has both %s and %s", held.machine, other, held.host)
		}
		hosts[held.machine] = held.host
	}
	return nil
}

func (c *cluster) oneOwnerPerHost() error {
	owners := map[string]string{}
	for _, machine := range c.machines() {
		c.machinesSeen.Store(machine.Name, true)
		_, id, _ := strings.Cut(machine.Spec.ProviderID, "://")
		host, _, _ := strings.Cut(strings.TrimPrefix(id, "/"), "/")
		if host == "" || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		if other, taken := owners[host]; taken {
			return fmt.Errorf("the Machines %s and %s both have %s", other, machine.Name, host)
		}
		owners[host] = machine.Name
	}
	return nil
}

func (c *cluster) quorumSafe() error {
	if history, _ := c.omni.ControlPlaneHistory(c.omniName()); history.QuorumLost || history.MaxChanging > 1 {
		return fmt.Errorf("etcd's quorum was at risk: %+v", history)
	}
	return nil
}

// credentialPatterns find, by the key of a Secret, the credentials in its value.
var credentialPatterns = map[string][]*regexp.Regexp{
	"auth":              {regexp.MustCompile(`:(\S{16,})`)},
	"serviceAccountKey": {regexp.MustCompile(`(\S{16,})`)},
	"password":          {regexp.MustCompile(`(\S{16,})`)},
	"token":             {regexp.MustCompile(`(\S{16,})`)},
	"kubeconfig":        {regexp.MustCompile(`token: (\S+)`)},
	"value":             {regexp.MustCompile(`token: (\S+)`), regexp.MustCompile(`jointoken=([^\s&"]+)`)},
}

func (r *run) collectCredentials() {
	secrets := &corev1.SecretList{}
	if err := management.cache.List(context.Background(), secrets, client.InNamespace(r.namespace), client.UnsafeDisableDeepCopy); err != nil {
		r.violate("listing Secrets: %v", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets.Items {
		if r.secretsRead.Has(secret.ResourceVersion) {
			continue
		}
		r.secretsRead.Insert(secret.ResourceVersion)
		for key, value := range secret.Data {
			for _, pattern := range credentialPatterns[key] {
				if match := pattern.FindSubmatch(value); match != nil {
					r.credentials.Insert(string(match[1]), base64.StdEncoding.EncodeToString(match[1]))
				}
			}
		}
	}
}

// shownCredential looks through all that the providers have logged, or written to any kind but Secrets.
func (r *run) shownCredential() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for place, text := range map[string][]byte{"a log": r.journal.Bytes(), "an event, a status or a spec": r.published.Bytes()} {
		for credential := range r.credentials {
			if at := bytes.Index(text, []byte(credential)); at >= 0 {
				return fmt.Errorf("%s shows a credential, after %q", place, text[max(0, at-120):at])
			}
		}
	}
	return nil
}

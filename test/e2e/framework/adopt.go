package framework

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/proto"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/programs"
)

// Adopt runs `omnebula adopt` for the cluster, credentials included, and makes the result its Manifest.
func (c *Cluster) Adopt(ctx context.Context, args ...string) {
	GinkgoHelper()
	program, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	args = append([]string{"adopt", "--with-credentials", "--name", c.Name, "--namespace", c.Namespace}, args...)
	text, err := Command{Program: program, Args: args, Environ: c.sandbox.Env.Environ()}.Run(ctx)
	Expect(err).NotTo(HaveOccurred())
	c.Manifest, err = utilyaml.ToUnstructured([]byte(text))
	Expect(err).NotTo(HaveOccurred())
}

// DialOmni returns a client of the sandbox's Omni, which the caller closes. Its calls count as a provider's.
func (s *Sandbox) DialOmni() *omni.Client {
	GinkgoHelper()
	ca, err := connection.ParseCA(s.Env.Variables["OMNI_CA_BASE64"])
	Expect(err).NotTo(HaveOccurred())
	client, err := omni.Dial(connection.Settings{Endpoint: s.Env.Variables["OMNI_ENDPOINT"], Credential: s.Env.Variables["OMNI_SERVICE_ACCOUNT_KEY"], CA: ca})
	Expect(err).NotTo(HaveOccurred())
	return client
}

// Snapshot is what the back ends hold, by name: the marks, and all else.
type Snapshot struct{ Marks, Rest map[string]string }

// Snapshot reads every VM, and every Omni resource that configures a cluster or makes a machine its member.
func (s *Sandbox) Snapshot(ctx context.Context) Snapshot {
	GinkgoHelper()
	snapshot := Snapshot{Marks: map[string]string{}, Rest: map[string]string{}}
	client := s.DialOmni()
	defer client.Close()
	for _, kind := range append(slices.Clone(omnitemplate.Kinds), omni.KindOf[*omnires.ClusterMachine]()) {
		list, err := client.State.List(ctx, kind)
		Expect(err).NotTo(HaveOccurred())
		for _, res := range list.Items {
			snapshot.addResource(res)
		}
	}
	vms, err := one.ListVMDetails(ctx, connection.Settings{Endpoint: s.Env.Variables["ONE_XMLRPC"], Credential: s.Env.Variables["ONE_AUTH"]})
	Expect(err).NotTo(HaveOccurred())
	for _, vm := range vms {
		name := fmt.Sprint("VM ", vm.ID)
		snapshot.Marks[name] = vm.Labels
		snapshot.Rest[name] = fmt.Sprint(vm.State, vm.Template, slices.DeleteFunc(one.SplitLabels(vm.Labels), ownership.IsMark))
	}
	return snapshot
}

func (s Snapshot) addResource(res resource.Resource) {
	GinkgoHelper()
	meta, name := res.Metadata(), omnitemplate.Describe(res)
	notOurs := func(entries map[string]string) map[string]string {
		entries = maps.Clone(entries)
		maps.DeleteFunc(entries, func(key, _ string) bool { return strings.HasPrefix(key, shared.KeyPrefix) })
		return entries
	}
	spec, err := proto.Marshal(res.Spec().(interface{ GetValue() proto.Message }).GetValue())
	Expect(err).NotTo(HaveOccurred())
	s.Rest[name] = fmt.Sprintf("%v %v %v %v %q", meta.Created(), meta.Phase(), notOurs(meta.Labels().Raw()), notOurs(meta.Annotations().Raw()), spec)
	if meta.Owner() == "" {
		s.Marks[name], _ = meta.Labels().Get(omnitemplate.OwnerLabel)
	}
}

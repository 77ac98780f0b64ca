package integration_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// templateInOmni returns, as text by type and ID, what Omni holds of the kinds that a template has.
func (r *rig) templateInOmni() map[string]string {
	found := map[string]string{}
	for _, kind := range omnitemplate.Kinds {
		list, err := r.omni.State().List(r.t.Context(), kind)
		r.must(err)
		for _, res := range list.Items {
			name := strings.ReplaceAll(omnitemplate.Describe(res), r.omniCluster, "C")
			found[name] = fmt.Sprintln(res.Metadata().Labels().Raw(), res.Metadata().Annotations().Raw(), r.specText(res))
		}
	}
	return found
}

func (r *rig) specText(res resource.Resource) string {
	type compressed interface {
		GetUncompressedData(...specs.CompressionOption) (specs.Buffer, error)
	}
	spec := res.Spec().(interface{ GetValue() proto.Message }).GetValue()
	text := strings.Join(strings.Fields(fmt.Sprint(spec)), " ")
	if spec, ok := spec.(compressed); ok {
		data, err := spec.GetUncompressedData()
		r.must(err)
		defer data.Free()
		text += string(data.Data())
	}
	return text
}

// holds matches a template in Omni of which one resource, named by its start, has all the parts.
func holds(name string, parts ...string) OmegaMatcher {
	return WithTransform(func(found map[string]string) (text string) {
		for key, value := range found {
			if strings.HasPrefix(key, name) {
				text += value
			}
		}
		return text
	}, And(Not(BeEmpty()), containsAll(parts)))
}

func containsAll(parts []string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	return And(matchers...)
}

func inPool(name string) func(node) {
	return func(n node) { n.machine.Labels[clusterv1.MachineDeploymentNameLabel] = name }
}

const everySetting = `spec:
  labels: {team: l-@}
  annotations: {note: a-@}
  features: {enableWorkloadProxy: true, backupConfiguration: {interval: @h}}
  patches: [{name: a, labels: {of: patch-@}, inline: {machine: {nodeLabels: {a: cluster-@}}}}]
  systemExtensions: [siderolabs/cluster-@]
  manifests: [{name: a, mode: full, inline: {apiVersion: v1, kind: Namespace, metadata: {name: ns-@}}}]
  healthChecks: [{name: a, interval: @0s, job: {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: job-@}]}}}}}]
  registryMirrors: [{registry: docker.io, endpoints: ['https://mirror-@']}]
  oidc: {issuerURL: 'https://dex-@', clientID: a}
  controlPlaneSet:
    labels: {of: cp-@}
    patches: [{name: a, inline: {machine: {nodeLabels: {a: cp-@}}}}]
    systemExtensions: [siderolabs/cp-@]
    upgradeStrategy: {rolling: {maxParallelism: @}}
  workerSets:
    - name: pool
      annotations: {of: pool-@}
      patches: [{name: a, inline: {machine: {nodeLabels: {a: pool-@}}}}]
      systemExtensions: [siderolabs/pool-@]
      kernelArgs: [pool=@]
      updateStrategy: {rolling: {maxParallelism: 1@}}
      upgradeStrategy: {rolling: {maxParallelism: 2@}}
      deleteStrategy: {rolling: {maxParallelism: 3@}}
`

func TestEverySettingTakesEffectWhenSetChangedAndUnset(t *testing.T) {
	r := runningRig(t)
	worker := r.addWorker("w", testMachineSpec{Disposable: true}, inPool("pool"))
	r.awaitMember(worker)
	cluster := omnitest.Await[*omnires.Cluster](t, r.omni.State(), r.omniCluster)
	r.must(omnitest.Edit(t, r.omni.State(), cluster, func(c *omnires.Cluster) { c.Metadata().Labels().Set("by-hand", "yes") }))
	before, members := r.templateInOmni(), r.controlPlaneNodes()

	for _, n := range []int{2, 3} {
		v := func(text string) string { return strings.ReplaceAll(text, "@", fmt.Sprint(n)) }
		r.patch(r.controlPlane, "%s", v(everySetting))
		r.patch(worker.config, "%s", v("spec: {locked: true, labels: {of: l-@}, annotations: {of: a-@}}"))
		r.Eventually(r.templateInOmni).Should(And(
			holds("Cluster C", v("team:l-@"), v("note:a-@"), "by-hand:yes", "enable_workload_proxy:true", fmt.Sprint("seconds:", n*3600)),
			holds("ConfigPatch 400-cluster-C.a", v("of:patch-@"), v("a: cluster-@")),
			holds("ExtensionsConfiguration schematic-C", v("cluster-@"), v("cp-@"), v("pool-@")),
			holds("KubernetesManifestGroup 200-cluster-C.a", "mode:FULL", v("name: ns-@")),
			holds("KubernetesHealthCheck a-", v("job-@"), v("seconds:@0")),
			holds("ConfigPatch 100-cluster-C.omnebula.registry-mirrors", "RegistryMirrorConfig", v("mirror-@")),
			holds("ConfigPatch 100-C-control-planes.omnebula.oidc", v("dex-@")),
			holds("MachineSet C-control-planes", v("of:cp-@"), v("max_parallelism:@")),
			holds("ConfigPatch 400-C-control-planes.a", v("a: cp-@")),
			holds("MachineSet C-workers_pool", v("of:pool-@"), v("update_strategy_config:{rolling:{max_parallelism:1@"),
				v("upgrade_strategy_config:{rolling:{max_parallelism:2@"), v("delete_strategy_config:{rolling:{max_parallelism:3@")),
			holds("ConfigPatch 400-C-workers_pool.a", v("a: pool-@")),
			holds("KernelArgs "+worker.id, v("pool=@")),
			holds("MachineSetNode "+worker.id, v("of:l-@"), v("of:a-@"), omnires.MachineLocked+":"),
		))
	}

	r.patch(r.controlPlane, `spec: {labels: null, annotations: null, features: null, patches: null, systemExtensions: null, manifests: null,
		healthChecks: null, registryMirrors: null, oidc: null, controlPlaneSet: null, workerSets: null}`)
	r.patch(worker.config, "spec: null")
	before["KernelArgs "+worker.id] = "map[] map[] \n" // It is emptied and stays.
	r.Eventually(r.templateInOmni).Should(Equal(before))
	r.awaitSettled()
	r.Expect(r.controlPlaneNodes()).To(HaveExactElements(WithTransform(func(n node) string { return n.id }, Equal(members[0].id))))

	r.patch(r.controlPlane, "spec: {features: {useEmbeddedDiscoveryService: true}}")
	r.await(r.controlPlane, synced, "False Refused", "embedded discovery service is not enabled")
}

func TestSourcesAreWatchedAndAMissingOneHoldsNoMachineBack(t *testing.T) {
	r := newRig(t)
	r.controlPlane.Spec.Features.DiskEncryption = true
	r.apply()
	r.awaitSettled()
	r.Expect(r.templateInOmni()).To(holds("Cluster C", "disk_encryption:true"))
	worker := r.runningWorker("w", testMachineSpec{Disposable: true})
	labelled := func(value string) map[string]string {
		return map[string]string{"patch": "machine:\r\n  nodeLabels:\r\n    a: " + value + "\r\n"}
	}

	r.patch(r.controlPlane, "spec: {patches: [{name: a, valueFrom: {configMapKeyRef: {name: shared, key: patch}}}]}")
	r.await(r.controlPlane, synced, "False SourceMissing", "patch a: ConfigMap shared does not exist")
	configMap := &corev1.ConfigMap{ObjectMeta: r.meta("shared"), Data: labelled("first")}
	r.create(configMap)
	r.Eventually(r.templateInOmni).Should(holds("ConfigPatch 400-cluster-C.a", "a: first\n"))
	r.patch(configMap, "data: {patch: %q}", labelled("second")["patch"])
	r.Eventually(r.templateInOmni).Should(holds("ConfigPatch 400-cluster-C.a", "a: second\n"))

	r.patch(worker.config, "spec: {patches: [{name: own, valueFrom: {secretKeyRef: {name: own, key: patch}}}]}")
	r.await(r.controlPlane, joined, "waiting for its patch own: Secret own does not exist")
	secret := &corev1.Secret{ObjectMeta: r.meta("own"), StringData: labelled("hidden")}
	r.create(secret)
	r.Eventually(r.templateInOmni).Should(holds("ConfigPatch 400-cm-"+worker.id+".own", "a: hidden\n"))
	r.must(r.refresh(configMap))
	r.must(r.refresh(secret))
	r.Expect([]map[string]string{configMap.Labels, secret.Labels}).To(HaveEach(And(HaveKey(connection.MoveLabel), HaveKey(clusterv1.ClusterNameLabel))))

	// The first is refused before it is sent; the second only by Talos, which quotes the value.
	for patch, message := range map[string]string{"machine: {hunter2: a}": "key patch of Secret own: document 1", "machine: {nodeLabels: {'hunter2!': a}}": "read it in Omni"} {
		r.patch(secret, "stringData: {patch: %q}", patch)
		r.await(r.controlPlane, joined, message)
		r.Expect(fmt.Sprint(r.controlPlane.Status)).NotTo(ContainSubstring("hunter2"))
	}

	r.delete(configMap, secret)
	r.await(r.controlPlane, synced, "False SourceMissing")
	r.Expect(r.templateInOmni()).To(And(holds("ConfigPatch 400-cluster-C.a", "a: second"), holds("ConfigPatch 400-cm-"+worker.id+".own")))
	r.delete(worker.machine)
	r.awaitRemoval(worker.machine, worker.config, worker.infrastructure)
	r.Expect(r.inventory().Links).NotTo(ContainElement(worker.id))
}

func TestTemplateExamples(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]OmegaMatcher{
		"pulp-mirror.yaml": holds("ConfigPatch 100-cluster-C.omnebula.registry-mirrors", "/v2/ghcr-io", "BEGIN CERTIFICATE", "password: change-me"),
		"dex-ldap.yaml":    And(holds("ConfigPatch 100-C-control-planes.omnebula.oidc", "oidc-ca-file"), holds("KubernetesManifestGroup", "ldap:admins")),
		"manifests.yaml":   And(holds("KubernetesManifestGroup", "ResourceQuota", "mode:FULL", "mode:ONE_TIME"), holds("KubernetesHealthCheck dns-", "nslookup")),
	} {
		t.Run(file, func(t *testing.T) {
			r := newRig(t)
			text, err := os.ReadFile("../../docs/examples/" + file)
			r.must(err)
			for document := range strings.SplitSeq(string(text), "\n---\n") {
				if obj := r.object(document); obj.GetKind() != controlplanev1.OmniControlPlaneKind {
					r.create(obj)
					continue
				}
				machines := r.controlPlane.Spec.MachineTemplate
				r.must(yaml.UnmarshalStrict([]byte(document), r.controlPlane))
				r.controlPlane.Spec.MachineTemplate = machines
			}
			r.apply()
			// A machine runs only once Talos's own validation has passed its whole configuration.
			r.awaitSettled()
			r.Expect(r.templateInOmni()).To(want)
		})
	}
}

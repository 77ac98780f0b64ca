package adopt

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/types/known/durationpb"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

const (
	patchNameAnnotation = "name"
	maxPatches          = 64
)

func (p *planner) readCluster(cluster *omnires.Cluster) {
	p.take(cluster)
	found, spec := cluster.TypedSpec().Value, &p.spec
	spec.OmniClusterName, spec.ConnectionRef.Name = p.Cluster, p.Name
	spec.Version, spec.Talos.Version = "v"+found.GetKubernetesVersion(), "v"+found.GetTalosVersion()
	spec.Descriptors = descriptors(cluster)
	spec.Features = controlplanev1.Features{
		DiskEncryption:              found.GetFeatures().GetDiskEncryption(),
		EnableWorkloadProxy:         found.GetFeatures().GetEnableWorkloadProxy(),
		UseEmbeddedDiscoveryService: found.GetFeatures().GetUseEmbeddedDiscoveryService(),
	}
	if backups := found.GetBackupConfiguration(); backups.GetEnabled() {
		spec.Features.BackupConfiguration.Interval = duration(backups.GetInterval())
	}
	if _, locked := cluster.Metadata().Annotations().Get(omnires.ClusterLocked); locked {
		p.note("the cluster is locked in Omni, and is taken over only once it is unlocked")
	}
	builtin := omnitemplate.BuiltinsOfCluster(p.Found.Omni, p.Cluster, p.Options.Omni.CA)
	spec.Adopt.TrustPatch, spec.AllowSchedulingOnControlPlanes = builtin.Trust != "", builtin.Scheduling != ""
	spec.TalosSettings = p.talosSettings(scope{}, p.Cluster, builtin.Trust, builtin.Scheduling)
	p.readManifests()
	p.readHealthChecks()
}

func duration(d *durationpb.Duration) *metav1.Duration {
	if d.AsDuration() == 0 {
		return nil
	}
	return &metav1.Duration{Duration: d.AsDuration()}
}

// talosSettings returns the patches and extensions of the cluster, set or machine with the ID, less the
// patches that other fields stand for.
func (p *planner) talosSettings(in scope, id string, implied ...string) bootstrapv1.TalosSettings {
	var settings bootstrapv1.TalosSettings
	for _, res := range p.usersIn(omnires.ConfigPatchType, in) {
		if slices.Contains(implied, res.Metadata().ID()) {
			p.take(res)
		} else if patch, ok := res.(*omnires.ConfigPatch); ok && p.wanted(res) {
			p.take(res)
			settings.Patches = append(settings.Patches, p.patch(patch, settings.Patches))
		}
	}
	if len(settings.Patches) > maxPatches {
		p.refuse("%s has %d patches; the limit is %d", id, len(settings.Patches), maxPatches)
	}
	// Templates have no way to give this resource another ID.
	for _, res := range p.usersIn(omnires.ExtensionsConfigurationType, in) {
		if extensions, ok := res.(*omnires.ExtensionsConfiguration); ok && p.wanted(res) && res.Metadata().ID() == "schematic-"+id {
			p.take(res)
			settings.SystemExtensions = append([]string{}, slices.Compact(slices.Sorted(slices.Values(extensions.TypedSpec().Value.GetExtensions())))...)
		}
	}
	return settings
}

func (p *planner) patch(res *omnires.ConfigPatch, others []bootstrapv1.Patch) bootstrapv1.Patch {
	patch := bootstrapv1.Patch{ID: res.Metadata().ID(), Descriptors: descriptors(res)}
	patch.Name = unique(cmp.Or(string(patch.Annotations[patchNameAnnotation]), patch.ID), maxLabel, func(name string) bool {
		return slices.ContainsFunc(others, func(other bootstrapv1.Patch) bool { return other.Name == name })
	})
	if string(patch.Annotations[patchNameAnnotation]) == patch.Name {
		delete(patch.Annotations, patchNameAnnotation)
	}
	patch.Inline, patch.ValueFrom = p.content(res, p.textOf(res, res.TypedSpec().Value))
	return patch
}

func (p *planner) readManifests() {
	for _, res := range takeAll[*omnires.KubernetesManifestGroup](p, omnires.KubernetesManifestGroupType, scope{}) {
		manifest := controlplanev1.Manifest{ID: res.Metadata().ID(), Mode: controlplanev1.ManifestFull, Descriptors: descriptors(res)}
		if res.TypedSpec().Value.GetMode() == specs.KubernetesManifestGroupSpec_ONE_TIME {
			manifest.Mode = controlplanev1.ManifestOneTime
		}
		name, _ := res.Metadata().Annotations().Get(omnires.KubernetesManifestName)
		manifest.Name = unique(cmp.Or(name, manifest.ID), maxLabel, func(name string) bool {
			return slices.ContainsFunc(p.spec.Manifests, func(other controlplanev1.Manifest) bool { return other.Name == name })
		})
		manifest.Inline, manifest.ValueFrom = p.content(res, p.textOf(res, res.TypedSpec().Value))
		p.spec.Manifests = append(p.spec.Manifests, manifest)
	}
}

func (p *planner) readHealthChecks() {
	for _, res := range takeAll[*omnires.KubernetesHealthCheck](p, omnires.KubernetesHealthCheckType, scope{}) {
		check := controlplanev1.HealthCheck{ID: res.Metadata().ID(), Interval: duration(res.TypedSpec().Value.GetInterval()), Descriptors: descriptors(res)}
		check.Name = unique(strings.TrimPrefix(check.ID, "cluster-"+p.Cluster), maxLabel, func(name string) bool {
			return slices.ContainsFunc(p.spec.HealthChecks, func(other controlplanev1.HealthCheck) bool { return other.Name == name })
		})
		check.Job, check.ValueFrom = p.content(res, res.TypedSpec().Value.GetJob())
		p.spec.HealthChecks = append(p.spec.HealthChecks, check)
	}
}

func (p *planner) textOf(res resource.Resource, spec omnitemplate.Compressed) string {
	text, err := omnitemplate.TextOf(spec)
	if err != nil {
		p.refuse("%s is unreadable: %v", omnitemplate.Describe(res), err)
	}
	return string(text)
}

// credential finds the usual signs of a credential in a patch or a manifest, nested ones included.
var credential = regexp.MustCompile(`(?i)PRIVATE KEY-----|kind["']?:\s*["']?Secret\b|://[^/\s:@]+:[^/\s@]+@|` +
	`(password|passphrase|token|secret|privatekey|presharedkey|authkey|accesskey|apikey|\bauth)["']?[ \t]*[:=][ \t]*[^\s{]|` +
	`\bkey["']?:[ \t]*["']?[A-Za-z0-9+/]{40}`)

// content returns a text inline, or by reference to a Secret if it seems to hold a credential.
func (p *planner) content(res resource.Resource, text string) (*apiextensionsv1.JSON, bootstrapv1.ValueSource) {
	var from bootstrapv1.ValueSource
	if !credential.MatchString(text) {
		raw, _ := json.Marshal(text) // Strings always encode.
		return &apiextensionsv1.JSON{Raw: raw}, from
	}
	key := unique(omnitemplate.Describe(res), 2*maxLabel, func(key string) bool { return p.secrets[key] != "" })
	p.secrets[key] = text
	from.SecretKeyRef.Name, from.SecretKeyRef.Key = p.contentSecretName(), key
	return nil, from
}

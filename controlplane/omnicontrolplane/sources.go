package omnicontrolplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;patch

// bySource indexes OmniControlPlanes and OmniConfigs by the ConfigMaps and Secrets that they name.
const bySource = "omnicontrolplane.source"

// sources is what a pass has read of the ConfigMaps and Secrets that the template draws on.
// Neither failure stops a pass, so that machines can still leave.
type sources struct {
	// named includes those that are missing, whose content Omni may still hold.
	named  sets.Set[omnitemplate.Source]
	values omnitemplate.Values
	// unread is the failure to read one that may exist.
	unread error
	// unmarked is the failure to label one for a move.
	unmarked error
	// verdicts holds the outcome of validate by the spec's JSON.
	verdicts map[string]error
}

// validate checks an OmniConfig's spec once for all the machines that share it.
func (s sources) validate(spec bootstrapv1.OmniConfigSpec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	verdict, known := s.verdicts[string(text)]
	if !known {
		if verdict = omnitemplate.ValidateConfig(spec, s.values); s.verdicts != nil {
			s.verdicts[string(text)] = verdict
		}
	}
	return verdict
}

// What stands in for words of Omni's that may quote a Secret.
const (
	withheldConfigError = "Talos rejects its configuration; the cause may quote a Secret, so read it in Omni"
	withheldError       = "the cause may quote a Secret, so read it in Omni"
	withheldRefusal     = "the cause may quote a Secret and is withheld; applying that content with omnictl shows it"
)

// safeToQuote withholds what Omni or Talos says of a configuration that a Secret went into, as they quote values.
func (s sources) safeToQuote(words, instead string) string {
	for source := range s.named {
		if words != "" && source.Kind == omnitemplate.SecretKind {
			return instead
		}
	}
	return words
}

func (r *reconciler) readSources(ctx context.Context, p *pass) sources {
	named := sets.New(sourcesOf(p.controlPlane)...)
	for _, config := range p.objects.configs {
		named.Insert(sourcesOf(config)...)
	}
	found := sources{named: named, values: omnitemplate.Values{}, verdicts: map[string]error{}}
	for source := range named {
		obj, err := r.readSource(ctx, p.controlPlane.Namespace, source, found.values)
		if err == nil {
			found.unmarked = errors.Join(found.unmarked, r.markForMove(ctx, source, obj))
		} else if client.IgnoreNotFound(err) != nil {
			found.unread = fmt.Errorf("reading %s: %w", source, err)
		}
	}
	return found
}

func (r *reconciler) readSource(ctx context.Context, namespace string, source omnitemplate.Source, values omnitemplate.Values) (client.Object, error) {
	key := client.ObjectKey{Namespace: namespace, Name: source.Name}
	if source.Kind == omnitemplate.SecretKind {
		secret, err := r.secrets.Get(ctx, key)
		if err == nil {
			values.AddSecret(secret)
		}
		return secret, err
	}
	configMap, err := r.configMaps.Get(ctx, key)
	if err == nil {
		values.AddConfigMap(configMap)
	}
	return configMap, err
}

func (r *reconciler) markForMove(ctx context.Context, source omnitemplate.Source, obj client.Object) error {
	if _, marked := obj.GetLabels()[connection.MoveLabel]; marked {
		return nil
	}
	before := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: source.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName()},
	}
	after := before.DeepCopy()
	metav1.SetMetaDataLabel(&after.ObjectMeta, connection.MoveLabel, "")
	if err := r.client.Patch(ctx, after, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("labelling %s for a move: %w", source, err)
	}
	return nil
}

func sourcesOf(obj client.Object) []omnitemplate.Source {
	switch obj := obj.(type) {
	case *controlplanev1.OmniControlPlane:
		return omnitemplate.SourcesOfCluster(obj.Spec.ClusterSettings)
	case *bootstrapv1.OmniConfig:
		return omnitemplate.SourcesOf(obj.Spec.WithHost(obj.Status.Machine.Host).TalosSettings)
	}
	return nil
}

func sourceKeys(obj client.Object) []string {
	var keys []string
	for _, source := range sourcesOf(obj) {
		keys = append(keys, source.String())
	}
	return keys
}

func (r *reconciler) usersOfSource(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		source := omnitemplate.Source{Kind: kind, Name: obj.GetName()}
		options := []client.ListOption{client.InNamespace(obj.GetNamespace()), client.MatchingFields{bySource: source.String()}, client.UnsafeDisableDeepCopy}
		controlPlanes, configs := &controlplanev1.OmniControlPlaneList{}, &bootstrapv1.OmniConfigList{}
		err := errors.Join(r.client.List(ctx, controlPlanes, options...), r.client.List(ctx, configs, options...))
		return connection.OrLog(ctx, r.requestsFor(ctx, controlPlanes, configs), err)
	})
}

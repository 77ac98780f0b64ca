package omniconfig

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigtemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;patch

// tokenSource returns the Secret of the join token, if the spec names one.
func tokenSource(spec bootstrapv1.OmniConfigSpec) []omnitemplate.Source {
	if spec.JoinTokenSecretRef.Name == "" {
		return nil
	}
	return []omnitemplate.Source{{Kind: omnitemplate.SecretKind, Name: spec.JoinTokenSecretRef.Name}}
}

func sourcesOfTemplate(template *bootstrapv1.OmniConfigTemplate) []omnitemplate.Source {
	spec := template.Spec.Template.Spec
	return append(omnitemplate.SourcesOf(spec.TalosSettings), tokenSource(spec)...)
}

func (r *reconciler) labelForMove(ctx context.Context, namespace string, sources []omnitemplate.Source) error {
	var failures error
	for _, source := range sources {
		failures = errors.Join(failures, connection.LabelForMove(ctx, r.cache, r.client, source.Kind, client.ObjectKey{Namespace: namespace, Name: source.Name}))
	}
	return failures
}

// setupTemplates makes what an OmniConfigTemplate names follow a move. A pool of no machines has no OmniConfig to do it.
func (r *reconciler) setupTemplates(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&bootstrapv1.OmniConfigTemplate{}).
		WithOptions(r.options.Controller()).
		WatchesMetadata(&corev1.Secret{}, r.templatesNaming(omnitemplate.SecretKind)).
		WatchesMetadata(&corev1.ConfigMap{}, r.templatesNaming(omnitemplate.ConfigMapKind)).
		Complete(reconcile.AsReconciler[*bootstrapv1.OmniConfigTemplate](r.client, templateReconciler{r}))
}

type templateReconciler struct{ configs *reconciler }

func (t templateReconciler) Reconcile(ctx context.Context, template *bootstrapv1.OmniConfigTemplate) (ctrl.Result, error) {
	if !t.configs.options.Watches(template) || ownership.MovedAway(template) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, t.configs.labelForMove(ctx, template.Namespace, sourcesOfTemplate(template))
}

func (r *reconciler) templatesNaming(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return connection.RequestsWhere(ctx, r.client, &bootstrapv1.OmniConfigTemplateList{}, obj.GetNamespace(), func(template *bootstrapv1.OmniConfigTemplate) bool {
			return slices.Contains(sourcesOfTemplate(template), omnitemplate.Source{Kind: kind, Name: obj.GetName()})
		})
	})
}

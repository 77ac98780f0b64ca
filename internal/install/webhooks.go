package install

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlconfig "sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// probe asks for an object to be created in a dry run. A webhook's refusal is an answer too.
func (c cluster) probe(ctx context.Context, gvk schema.GroupVersionKind, spec map[string]any) error {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(gvk)
	object.SetNamespace(metav1.NamespaceDefault)
	object.SetGenerateName("omnebula-probe-")
	err := c.Create(ctx, object, client.DryRunAll)
	if err != nil && strings.Contains(err.Error(), "denied the request") {
		return nil
	}
	return err
}

// checkWebhooks calls each of a provider's webhook configurations through the API server.
func (c cluster) checkWebhooks(ctx context.Context, provider Provider) error {
	if provider.Label() == clusterctlconfig.ClusterAPIProviderName {
		// This one passes the schema, and so reaches the validating webhook as well.
		return c.probe(ctx, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), map[string]any{"paused": true})
	}
	var mutating admissionv1.MutatingWebhookConfigurationList
	var validating admissionv1.ValidatingWebhookConfigurationList
	if err := errors.Join(c.List(ctx, &mutating, ofProvider(provider)), c.List(ctx, &validating, ofProvider(provider))); err != nil {
		return err
	}
	var rules []admissionv1.RuleWithOperations
	for _, configuration := range mutating.Items {
		for _, webhook := range configuration.Webhooks {
			rules = append(rules, webhook.Rules...)
		}
	}
	for _, configuration := range validating.Items {
		for _, webhook := range configuration.Webhooks {
			rules = append(rules, webhook.Rules...)
		}
	}
	for _, rule := range rules {
		if err := c.probeRule(ctx, rule); err != nil {
			return err
		}
	}
	return nil
}

func (c cluster) probeRule(ctx context.Context, rule admissionv1.RuleWithOperations) error {
	if !slices.Contains(rule.Operations, admissionv1.Create) || len(rule.APIGroups) == 0 || len(rule.Resources) == 0 {
		return nil
	}
	gvk, err := c.RESTMapper().KindFor(schema.GroupVersionResource{Group: rule.APIGroups[0], Resource: rule.Resources[0]})
	if meta.IsNoMatchError(err) { // A wildcard, or a kind that is not installed.
		return nil
	}
	if err == nil {
		err = c.probe(ctx, gvk, map[string]any{})
	}
	// The schema refuses an empty spec of most kinds, but only after the mutating webhooks have answered.
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}

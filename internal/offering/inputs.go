package offering

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

// Compile returns the plan ready to render, or a Wait that lists its mistakes.
func Compile(plan *addonsv1.ServicePlan) (*serviceplan.Plan, error) {
	compiled, mistakes := serviceplan.Compile(&plan.Spec)
	if len(mistakes) > 0 {
		return nil, progress.Waitf(addonsv1.InvalidPlanReason, "ServicePlan %s is not valid: %s", plan.Name, Describe(mistakes))
	}
	return compiled, nil
}

// Describe joins problems for a message. It leaves out their values, which may be confidential.
func Describe(problems field.ErrorList) string {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, problem.Field+": "+problem.Detail)
	}
	return progress.Shorten(strings.Join(lines, "; "))
}

// Secrets reads the values of a plan's $secret, by name. One that is missing gives a Wait.
func Secrets(ctx context.Context, reader *connection.SecretReader, plan *addonsv1.ServicePlan) (map[string]string, error) {
	values := map[string]string{}
	for _, secret := range plan.Spec.Secrets {
		key := client.ObjectKey{Namespace: plan.Namespace, Name: secret.SecretRef.Name}
		var err error
		if values[secret.Name], err = SecretValue(ctx, reader, key, secret.SecretRef.KeyOr(secret.Name)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// SecretValue reads one value of a Secret. One that is missing gives a Wait.
func SecretValue(ctx context.Context, reader *connection.SecretReader, name client.ObjectKey, key string) (string, error) {
	secret, err := reader.Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return "", progress.Waitf(addonsv1.SourceUnavailableReason, "waiting for Secret %s", name)
	}
	if err != nil {
		return "", fmt.Errorf("reading Secret %s: %w", name, err)
	}
	value, found := secret.Data[key]
	if !found {
		return "", progress.Waitf(addonsv1.SourceUnavailableReason, "Secret %s has no key %s", name, key)
	}
	return string(value), nil
}

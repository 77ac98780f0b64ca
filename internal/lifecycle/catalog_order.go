package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// inputsSuffix ends the name of the Secret with an order's passwords. The tenant's role may create no other.
const inputsSuffix = "-inputs"

// PlanOrder checks an order as the controller will. The plan's Cluster names the instance, so it is not for Wait.
func (s *Service) PlanOrder(ctx context.Context, namespace string, request OrderRequest) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		if len(validation.IsDNS1123Label(request.Name)) > 0 {
			return nil, invalid("name", "a name has up to 63 lower-case letters, digits and dashes, with no dash at either end")
		}
		if checkScope(request.PlanNamespace) != nil {
			return nil, invalid("planNamespace", "%s is not the name of a namespace", quote(request.PlanNamespace))
		}
		offer, err := s.checkOrder(ctx, namespace, request)
		if err != nil {
			return nil, err
		}
		instance, inputs := orderObjects(namespace, offer, request)
		if err := s.client.Create(ctx, instance.DeepCopy(), client.DryRunAll); err != nil {
			return nil, err
		}
		if inputs != nil {
			if err := s.client.Create(ctx, inputs.DeepCopy(), client.DryRunAll); err != nil {
				return nil, fmt.Errorf("the given passwords cannot be stored: %w", err)
			}
		}
		plan := &Plan{
			Cluster: Ref{Namespace: namespace, Name: request.Name},
			Summary: fmt.Sprintf("Order %s, version %s, as %s/%s.", offer.Offering, offer.Version, namespace, request.Name),
			Effects: orderEffects(offer, request),
		}
		plan.write = func(ctx context.Context) error {
			err := s.placeOrder(ctx, instance, inputs)
			plan.Cluster.UID = instance.UID
			return err
		}
		plan.Manifests, err = manifests(instance)
		return plan, err
	})
}

func parameterValues(request OrderRequest) map[string]apiextensionsv1.JSON {
	values := map[string]apiextensionsv1.JSON{}
	for key, raw := range request.Parameters {
		if string(raw) != "null" {
			values[key] = apiextensionsv1.JSON{Raw: raw}
		}
	}
	return values
}

// orderObjects names the version, so that the instance gets the one that was checked. The Secret is nil without passwords.
func orderObjects(namespace string, offer Offer, request OrderRequest) (*addonsv1.ServiceInstance, *corev1.Secret) {
	instance := &addonsv1.ServiceInstance{
		TypeMeta:   metav1.TypeMeta{APIVersion: addonsv1.GroupVersion.String(), Kind: addonsv1.ServiceInstanceKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: request.Name},
		Spec: addonsv1.ServiceInstanceSpec{
			Plan:       addonsv1.OfferingReference{Namespace: offer.Namespace, Offering: offer.Offering, Version: offer.Version},
			Parameters: parameterValues(request),
		},
	}
	if len(request.Passwords) == 0 {
		return instance, nil
	}
	inputs := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: request.Name + inputsSuffix}, StringData: request.Passwords}
	for _, key := range slices.Sorted(maps.Keys(request.Passwords)) {
		instance.Spec.Passwords = append(instance.Spec.Passwords,
			addonsv1.PasswordSource{Parameter: key, SecretRef: shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: inputs.Name}, Key: key}})
	}
	return instance, inputs
}

func orderEffects(offer Offer, request OrderRequest) []string {
	effects := []string{"It runs on a cluster that it shares with other services."}
	if offer.Dedicated {
		effects[0] = "A cluster is made for it."
	}
	var generated []string
	for _, parameter := range offer.Parameters {
		if _, given := request.Passwords[parameter.Key]; !given && parameter.Type == string(addonsv1.ParameterPassword) {
			generated = append(generated, parameter.Key)
		}
	}
	if len(generated) > 0 {
		effects = append(effects, "A password is generated for "+strings.Join(generated, ", ")+".")
	}
	if len(request.Passwords) > 0 {
		effects = append(effects, fmt.Sprintf("The given passwords go into the Secret %s%s, which the manifest leaves out.", request.Name, inputsSuffix))
	}
	return effects
}

// placeOrder makes the instance first: it waits for its Secret, which then has an owner from the start and is never left over.
func (s *Service) placeOrder(ctx context.Context, instance *addonsv1.ServiceInstance, inputs *corev1.Secret) error {
	if err := s.client.Create(ctx, instance); err != nil || inputs == nil {
		return err
	}
	inputs.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: addonsv1.GroupVersion.String(), Kind: addonsv1.ServiceInstanceKind, Name: instance.Name, UID: instance.UID,
	}}
	err := s.client.Create(ctx, inputs)
	if err == nil {
		return nil
	}
	if undo := s.client.Delete(ctx, instance, client.Preconditions{UID: &instance.UID}); undo != nil {
		return fmt.Errorf("service %s lacks its passwords, so delete it and order again: %w", instance.Name, errors.Join(err, undo))
	}
	return fmt.Errorf("the order was withdrawn, as its passwords could not be stored: %w", err)
}

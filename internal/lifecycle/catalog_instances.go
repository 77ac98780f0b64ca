package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// Instances lists the ordered services of a namespace, or of all if it is empty.
func (s *Service) Instances(ctx context.Context, namespace string) ([]Instance, error) {
	objects, err := s.serviceInstances(ctx, namespace)
	instances := make([]Instance, 0, len(objects))
	for i := range objects {
		instances = append(instances, instanceOf(&objects[i]))
	}
	slices.SortFunc(instances, func(a, b Instance) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return instances, fromAPI(err)
}

// serviceInstances finds none where the add-on provider is not installed.
func (s *Service) serviceInstances(ctx context.Context, namespace string) ([]addonsv1.ServiceInstance, error) {
	var list addonsv1.ServiceInstanceList
	err := s.client.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, client.IgnoreNotFound(err)
}

func (s *Service) serviceInstance(ctx context.Context, ref Ref) (*addonsv1.ServiceInstance, error) {
	instance := &addonsv1.ServiceInstance{}
	err := s.client.Get(ctx, ref.key(), instance)
	if apierrors.IsNotFound(err) {
		return nil, notFound("namespace %s has no service %s", ref.Namespace, ref.Name)
	}
	return instance, fromAPI(err)
}

// Instance describes one ordered service.
func (s *Service) Instance(ctx context.Context, ref Ref) (InstanceDetail, error) {
	instance, err := s.serviceInstance(ctx, ref)
	if err != nil {
		return InstanceDetail{}, err
	}
	var events corev1.EventList
	err = s.client.List(ctx, &events, client.InNamespace(ref.Namespace), client.MatchingFields{"involvedObject.uid": string(instance.UID)})
	if err != nil && !apierrors.IsForbidden(err) {
		return InstanceDetail{}, fromAPI(err)
	}
	return InstanceDetail{Instance: instanceOf(instance), Events: instanceEvents(events.Items), EventsHidden: err != nil}, nil
}

// InstanceChanges is Changes for ordered services. With a name, it also follows that one's events.
func (s *Service) InstanceChanges(ctx context.Context, namespace, name string) <-chan struct{} {
	in := client.InNamespace(namespace)
	if name == "" {
		return s.changes(ctx, watched{list: &addonsv1.ServiceInstanceList{}, options: []client.ListOption{in}})
	}
	return s.changes(ctx,
		watched{list: &addonsv1.ServiceInstanceList{}, options: []client.ListOption{in, client.MatchingFields{"metadata.name": name}}},
		watched{list: &corev1.EventList{}, options: []client.ListOption{in, client.MatchingFields{"involvedObject.kind": addonsv1.ServiceInstanceKind, "involvedObject.name": name}}})
}

// InstanceSecrets reads the passwords that were generated for a service, if the caller may read their Secret.
func (s *Service) InstanceSecrets(ctx context.Context, ref Ref) ([]InstanceSecret, error) {
	instance, err := s.serviceInstance(ctx, ref)
	if err != nil || instance.Status.PasswordSecretName == "" {
		return nil, err
	}
	var secret corev1.Secret
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: instance.Status.PasswordSecretName}, &secret); err != nil {
		return nil, fromAPI(err)
	}
	var secrets []InstanceSecret
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		secrets = append(secrets, InstanceSecret{Key: key, Value: string(secret.Data[key])})
	}
	return secrets, nil
}

// PlanDeleteInstance plans the end of a service. The plan's Cluster names the instance, so it is not for Wait.
func (s *Service) PlanDeleteInstance(ctx context.Context, ref Ref) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		instance, err := s.serviceInstance(ctx, ref)
		if err != nil {
			return nil, err
		}
		plan := &Plan{Cluster: Ref{Namespace: ref.Namespace, Name: ref.Name, UID: instance.UID}}
		switch {
		case !instance.DeletionTimestamp.IsZero():
			plan.Summary, plan.Unchanged = fmt.Sprintf("Service %s is already being deleted.", ref), true
			return plan, nil
		case instance.Spec.DeletionPolicy == addonsv1.DeletionPolicyOrphan:
			plan.Summary = fmt.Sprintf("Stop managing service %s.", ref)
			plan.Effects = []string{"Its deletion policy is Orphan: it keeps running with its data, and no order can take it up again."}
		default:
			plan.Summary = fmt.Sprintf("Delete service %s.", ref)
			plan.Effects = []string{"Its data and its passwords are destroyed, and so is a cluster that was made for it."}
		}
		// The version is a precondition too, as the policy may change.
		unchanged := client.Preconditions{UID: &instance.UID, ResourceVersion: &instance.ResourceVersion}
		plan.Destructive = true
		plan.write = func(ctx context.Context) error { return s.client.Delete(ctx, instance, unchanged) }
		return plan, s.client.Delete(ctx, instance, client.DryRunAll)
	})
}

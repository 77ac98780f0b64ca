// Package install puts cert-manager, the Cluster API Operator, core and other providers into a cluster.
//
// A Plan says what. It starts from this program's release or a bundle (Default), or from a management cluster (Read).
// Its methods leave it unchanged, and each can be repeated after an interruption.
package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/release"
)

// planFormat is the version of a Plan as JSON.
const planFormat = 1

// Plan is an installation. As JSON it needs no other file, except one that Options.CertManager names.
// It may hold Secrets, so keep it private.
type Plan struct {
	Format  int     `json:"format"`
	Options Options `json:"options"`
	// CertManager is its manifest. If empty, it is fetched when it is needed.
	CertManager []byte `json:"certManager,omitempty"`
	// Operator is its manifest. If empty, the providers are installed as clusterctl would.
	Operator []byte `json:"operator,omitempty"`
	// Providers starts with core.
	Providers []Provider `json:"providers"`

	// Namespaces, ConfigMaps and Secrets are what the providers live in and refer to.
	Namespaces []corev1.Namespace `json:"namespaces,omitempty"`
	ConfigMaps []corev1.ConfigMap `json:"configMaps,omitempty"`
	Secrets    []corev1.Secret    `json:"secrets,omitempty"`

	// Bundled maps the names of a bundle's images to those that they have in the registry.
	Bundled map[string]string `json:"bundled,omitempty"`
	// NoPodUID makes Apply end with EnsureNoPodUID.
	NoPodUID bool `json:"noPodUID,omitempty"`
}

// Default returns the plan for core and Omnebula's providers. It uses no network.
func Default(ctx context.Context, o Options) (Plan, error) {
	plan, sources, err := start(ctx, o)
	if err != nil {
		return Plan{}, err
	}
	if o.Bundle == "" {
		core, coreErr := release.Core(ctx)
		ours, err := release.Providers(release.Options{})
		if err := errors.Join(coreErr, err); err != nil {
			return Plan{}, err
		}
		sources = append([]release.Provider{core}, ours...)
	}
	for _, source := range sources {
		if err := plan.addRelease(source); err != nil {
			return Plan{}, err
		}
	}
	return plan.settled()
}

// start returns a plan with all but providers, and those of the bundle.
func start(ctx context.Context, o Options) (Plan, []release.Provider, error) {
	if err := o.Validate(); err != nil {
		return Plan{}, nil, err
	}
	plan := Plan{Format: planFormat, Options: o}
	sources, err := plan.sources(ctx)
	if err != nil {
		return Plan{}, nil, err
	}
	if o.CertManager == "" {
		plan.CertManager = sources.CertManager
	}
	plan.Operator, err = replaceImages(sources.Operator, plan.relocate)
	return plan, sources.Providers, err
}

func (p *Plan) sources(ctx context.Context) (bundle.Sources, error) {
	if p.Options.Bundle == "" {
		operator, err := release.Operator(ctx)
		return bundle.Sources{Operator: operator}, err
	}
	b, err := p.Options.openBundle()
	if err != nil {
		return bundle.Sources{}, err
	}
	defer func() { _ = b.Close() }()
	if p.Options.Registry != "" {
		registry, err := p.Options.registry()
		if err != nil {
			return bundle.Sources{}, err
		}
		p.Bundled = b.ImagesIn(registry)
	}
	sources, err := b.Sources(ctx)
	if err != nil {
		return sources, fmt.Errorf("cannot use the bundle %s: %w", p.Options.Bundle, err)
	}
	return sources, nil
}

// addRelease adds a provider that the operator reads from a ConfigMap.
func (p *Plan) addRelease(source release.Provider) error {
	objects, err := release.OperatorObjects([]release.Provider{source}, release.Fetch{Form: release.FetchSelector})
	if err != nil {
		return err
	}
	var provider Provider
	var manifests *corev1.ConfigMap
	for _, object := range objects {
		switch object := object.(type) {
		case *corev1.Namespace:
			p.Namespaces = put(p.Namespaces, *object)
		case *corev1.ConfigMap:
			manifests = object
		case providerObject:
			provider = providerOf(source.Type, object)
		}
	}
	provider.Manifests = manifests
	p.Providers = append(p.Providers, provider)
	return nil
}

// settled puts core first, gives images their final names, and makes sure that each provider's patches apply.
func (p Plan) settled() (Plan, error) {
	p = p.clone()
	slices.SortStableFunc(p.Providers, func(a, b Provider) int { return a.Type.Order() - b.Type.Order() })
	for i := range p.Providers {
		provider := &p.Providers[i]
		err := p.relocateProvider(provider)
		if err == nil {
			_, err = p.workloads(*provider)
		}
		if err != nil {
			return Plan{}, fmt.Errorf("%s: %w", provider, err)
		}
	}
	return p, nil
}

// clone returns a plan whose lists and providers can be changed.
func (p Plan) clone() Plan {
	p.Namespaces, p.ConfigMaps, p.Secrets = slices.Clone(p.Namespaces), slices.Clone(p.ConfigMaps), slices.Clone(p.Secrets)
	p.Providers = slices.Clone(p.Providers)
	for i, provider := range p.Providers {
		p.Providers[i].Spec, p.Providers[i].Manifests = *provider.Spec.DeepCopy(), provider.Manifests.DeepCopy()
	}
	return p
}

func (p Plan) checkFormat() error {
	if p.Format != planFormat {
		return fmt.Errorf("the plan of the installation has format %d and this program reads format %d: use the omnebula that wrote it", p.Format, planFormat)
	}
	return nil
}

// named is a pointer to an object.
type named[T any] interface {
	*T
	metav1.Object
}

// find returns nil for an object that the list lacks.
func find[T any, P named[T]](list []T, namespace, name string) P {
	for i := range list {
		if object := P(&list[i]); object.GetNamespace() == namespace && object.GetName() == name {
			return object
		}
	}
	return nil
}

// put adds an object to a list, or replaces its namesake.
func put[T any, P named[T]](list []T, object T) []T {
	if known := find[T, P](list, P(&object).GetNamespace(), P(&object).GetName()); known != nil {
		*known = object
		return list
	}
	return append(list, object)
}

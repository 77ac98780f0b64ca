package localcluster

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// hostOnDemand starts an extra API server's stand-ins once it has a Deployment that they could run, and its
// controller manager also once a namespace is to be deleted. Until then they cost two idle watches.
func (s *standIns) hostOnDemand() error {
	authority, err := loadAuthority(filepath.Join(s.dir, "issuer.pem"), "local-cluster-issuer")
	if err != nil {
		return err
	}
	api, err := kubernetes.NewForConfig(s.server.config)
	if err != nil {
		return err
	}
	images := withCertManager(s.options.Images,
		s.server.certManagerProgram(issuer{s.server, authority}), s.server.certManagerProgram(injectors(s.server, authority)...))

	// The late parts are a group of their own, so that only the goroutine touches their list.
	late, waiting := *s, make(chan struct{})
	late.parts = newParts(s.lifetime, s.failed)
	go func() {
		defer close(waiting)
		if err := late.hostWhenNeeded(api, images); err != nil {
			s.fail(fmt.Errorf("starting the stand-ins of %s: %w", s.server.process.name, err))
		}
	}()
	s.undo = append(s.undo, late.undoAll)
	s.onStop(func() { <-waiting })
	return nil
}

func (s *standIns) hostWhenNeeded(api kubernetes.Interface, images map[string]Program) error {
	either, cancel := context.WithCancel(s.lifetime)
	first := make(chan error, 2)
	go func() { first <- awaitRunnable(either, api, images) }()
	go func() { first <- awaitDeletedNamespace(either, api) }()
	err := <-first
	cancel()
	<-first
	if err != nil {
		return err
	}
	if err := s.startControllerManager(); err != nil {
		return err
	}
	if err := awaitRunnable(s.lifetime, api, images); err != nil {
		return err
	}
	return s.startRunner(newRunner(s, images, true))
}

func awaitDeletedNamespace(ctx context.Context, api kubernetes.Interface) error {
	namespaces := cache.NewListWatchFromClient(api.CoreV1().RESTClient(), "namespaces", metav1.NamespaceAll, fields.Everything())
	_, err := watchtools.UntilWithSync(ctx, namespaces, &corev1.Namespace{}, nil, func(event watch.Event) (bool, error) {
		namespace, ok := event.Object.(*corev1.Namespace)
		return ok && namespace.DeletionTimestamp != nil, nil
	})
	return err
}

func awaitRunnable(ctx context.Context, api kubernetes.Interface, images map[string]Program) error {
	deployments := cache.NewListWatchFromClient(api.AppsV1().RESTClient(), "deployments", metav1.NamespaceAll, fields.Everything())
	_, err := watchtools.UntilWithSync(ctx, deployments, &appsv1.Deployment{}, nil, func(event watch.Event) (bool, error) {
		deployment, ok := event.Object.(*appsv1.Deployment)
		return ok && slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
			_, err := programFor(images, container.Image)
			return err == nil
		}), nil
	})
	return err
}

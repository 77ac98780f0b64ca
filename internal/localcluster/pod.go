package localcluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pod is one run of a Deployment's program. Every restart makes a new one, with new ports.
type pod struct {
	deployment *appsv1.Deployment // As it was at the start.
	object     *corev1.Pod
	node       *corev1.Node // As it was at the start; nil if Pods are not bound.
	ports      localPorts
	process    *process
	started    time.Time
	ready      atomic.Bool

	// Only the Deployment's own reconcile uses these.
	failedProbes int32
	reported     *bool // The readiness last written to the Pod object.
}

func (r *runner) startPod(ctx context.Context, deployment *appsv1.Deployment) (*pod, error) {
	spec := &deployment.Spec.Template.Spec
	if len(spec.Containers) != 1 || len(spec.InitContainers) != 0 {
		return nil, errors.New("a local cluster runs only Pods with one container")
	}
	container := &spec.Containers[0]
	if container.ReadinessProbe != nil && httpProbe(container) == nil {
		return nil, errors.New("a local cluster supports only HTTP readiness probes")
	}
	program, err := programFor(r.images, container.Image)
	if err != nil {
		return nil, err
	}
	node, err := r.schedule(ctx, spec)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(deployment)
	dir := r.podDir(key)
	from := sources{reader: r.server.client, namespace: deployment.Namespace}
	volumes, err := from.writeVolumes(ctx, spec, filepath.Join(dir, "volumes"))
	if err != nil {
		return nil, err
	}
	own, err := r.writeHome(ctx, deployment, filepath.Join(dir, "home"))
	if err != nil {
		return nil, err
	}

	p := &pod{deployment: deployment.DeepCopy(), node: node, started: time.Now()}
	if p.ports, err = allocatePorts(container); err != nil {
		return nil, err
	}
	p.object = podObject(deployment, p.ports)
	if node != nil {
		p.object.Spec.NodeName = node.Name
	}
	if err := r.server.client.Create(ctx, p.object); err != nil {
		return nil, err
	}
	if program.builtIn != nil {
		p.process, err = r.state.startGoroutine(podName(key)+r.logSuffix, program.builtIn)
		return p, err
	}
	env, err := from.environment(ctx, p.object)
	if err != nil {
		return nil, err
	}
	p.process, err = r.state.start(command{
		name: podName(key) + r.logSuffix,
		path: program.Path,
		args: append(managerArgs(container, env, p.ports, volumes), program.Args...),
		env:  slices.Concat(own, program.Env, environ(env, volumes)),
		dir:  dir,
	})
	return p, err
}

// writeHome makes a Pod's home folder with its ServiceAccount's kubeconfig, and returns the variables that lead there.
func (r *runner) writeHome(ctx context.Context, deployment *appsv1.Deployment, home string) ([]string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: deployment.Namespace, Name: cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default"),
	}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialLifetime.Seconds()))}}
	if err := r.server.client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, err
	}
	// The CA is a file, as in a real Pod: Cluster API looks for it there when it finds itself in a workload cluster.
	kubeconfig, ca := filepath.Join(home, "kubeconfig"), filepath.Join(home, "ca.crt")
	err := errors.Join(writeFile(ca, r.server.config.CAData), writeKubeconfig(kubeconfig, account.Namespace,
		&clientcmdapi.Cluster{Server: r.server.config.Host, CertificateAuthority: ca}, &clientcmdapi.AuthInfo{Token: request.Status.Token}))
	return []string{"HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + kubeconfig, "PATH=" + os.Getenv("PATH")}, err
}

func environ(env map[string]string, volumes mounts) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+volumes.localise(env[name]))
	}
	return entries
}

// podObject gives the Pod the ports that its process really has, so that its metrics can be found.
func podObject(deployment *appsv1.Deployment, ports localPorts) *corev1.Pod {
	template := deployment.Spec.Template.DeepCopy()
	for i := range template.Spec.Containers[0].Ports {
		port := &template.Spec.Containers[0].Ports[i]
		port.ContainerPort = int32(ports[intstr.FromInt32(port.ContainerPort)])
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: deployment.Namespace, GenerateName: deployment.Name + "-", Labels: template.Labels, Annotations: template.Annotations,
			// No blockOwnerDeletion: checking it makes the API server cache its list of kinds, and then for up to
			// 30 s it refuses such references to the CRDs that are installed next.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "apps/v1", Kind: "Deployment", Name: deployment.Name, UID: deployment.UID, Controller: new(true),
			}},
		},
		Spec: template.Spec,
	}
}

// runs reports whether the pod was started from what the Deployment now asks for.
func (p *pod) runs(deployment *appsv1.Deployment) bool {
	return wantsPod(deployment) && p.deployment.UID == deployment.UID &&
		equality.Semantic.DeepEqual(p.deployment.Spec.Template, deployment.Spec.Template)
}

func (p *pod) isReady() bool { return p != nil && p.ready.Load() && !p.process.exited() }

func (p *pod) container() *corev1.Container { return &p.deployment.Spec.Template.Spec.Containers[0] }

// kill ends the process as the loss of its machine would.
func (p *pod) kill() {
	p.ready.Store(false)
	p.process.stop(0)
}

func (p *pod) stop() {
	p.ready.Store(false)
	p.process.stop(time.Duration(ptr.Deref(p.object.Spec.TerminationGracePeriodSeconds, 0)) * time.Second)
}

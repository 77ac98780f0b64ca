package schema_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/kubeconfigexport"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/bootstrap"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/internal/omni"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

var connectionFaults = []string{shared.InvalidConnectionReason, shared.AuthenticationFailedReason, shared.UnreachableReason, shared.InstallationChangedReason}

func (s *stage) startOmni() *omnisim.Server {
	server, err := omnisim.Start(s.t.Context(), omnisim.Options{})
	must(s.t, err)
	s.t.Cleanup(server.Close)
	return server
}

// omni runs the control-plane provider, with the connection "a" and the machine templates "a" and "b".
func (s *stage) omni() *omnisim.Server {
	server := s.startOmni()
	s.secret("a", map[string]string{controlplanev1.DefaultServiceAccountKey: server.ServiceAccountKey()})
	conn := &controlplanev1.OmniConnection{ObjectMeta: s.meta("a")}
	conn.Spec.Endpoint, conn.Spec.CA, conn.Spec.SecretRef.Name = server.Endpoint(), string(server.CA()), "a"
	s.create(conn)
	for _, name := range []string{"a", "b"} {
		template := &infrav1.OmniMachineTemplate{ObjectMeta: s.meta(name)}
		template.Spec.Template.Spec.MachineClass = name
		s.create(template)
	}
	s.run(controlplane.Setup)
	return server
}

func (s *stage) clusterOf(controlPlane client.Object) {
	name := controlPlane.GetName()
	joinCluster(controlPlane, name)
	s.cluster(name, clusterv1.ClusterSpec{ControlPlaneRef: refTo("controlplane", controlplanev1.OmniControlPlaneKind, name)})
}

// omniCluster has the control-plane provider make the Cluster "a" in Omni.
func (s *stage) omniCluster() *omnisim.Server {
	server, controlPlane := s.omni(), &controlplanev1.OmniControlPlane{ObjectMeta: s.meta("a")}
	spec := &controlPlane.Spec
	spec.ConnectionRef.Name, spec.Version, spec.Talos.Version = "a", "v"+omnitest.KubernetesVersion, "v"+omnitest.TalosVersion
	spec.MachineTemplate.Spec.InfrastructureRef = refTo("infrastructure", "OmniMachineTemplate", "a")
	s.clusterOf(controlPlane)
	s.create(controlPlane)
	return server
}

func omniConnection(s *stage) {
	server, other := s.startOmni(), s.startOmni()
	s.secret("a", map[string]string{"own": server.ServiceAccountKey(), "other": other.ServiceAccountKey()})
	s.addresses = strings.NewReplacer("$URL", server.Endpoint(), "$OTHER_URL", other.Endpoint(), "$CA", string(server.CA()), "$OTHER_CA", certificates()[0])
	s.run(controlplane.Setup)
	s.observe = func(obj *object) (string, error) {
		return s.verdict(obj, clusterv1.ReadyCondition, connectionFaults...)
	}
}

// controlPlane shows the first Machine, which never boots, and the kubeconfig.
func controlPlane(s *stage) {
	s.omni()
	s.surround = func(obj *object) { s.clusterOf(obj) }
	s.observe = func(obj *object) (string, error) {
		machines, config := &clusterv1.MachineList{}, &bootstrapv1.OmniConfig{}
		must(s.t, env.Client.List(s.t.Context(), machines, client.InNamespace(s.namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: obj.GetName()}))
		if len(machines.Items) == 0 || !conditions.Has(&machines.Items[0], clusterv1.MachineUpToDateCondition) {
			return "", errors.New("there is no Machine that has been judged")
		}
		machine := &machines.Items[0]
		if !conditions.IsTrue(machine, clusterv1.MachineUpToDateCondition) && !conditions.IsFalse(machine, clusterv1.MachineUpToDateCondition) {
			return "", errors.New("the Machine has not been judged")
		}
		scaling, scalingErr := s.verdict(obj, clusterv1.ScalingUpCondition, clusterv1.NotScalingUpReason)
		token, tokenErr := s.token(obj.GetName()+"-kubeconfig", "value")
		err := errors.Join(scalingErr, tokenErr, s.get(machine.Name, config))
		return text([]any{
			machine.Labels["a"], machine.Annotations["a"], machine.Spec.ReadinessGates, machine.Spec.Taints, machine.Spec.Deletion, config.Spec,
			conditions.GetReason(machine, clusterv1.MachineUpToDateCondition), scaling, token,
		}), err
	}
}

// token returns what a stored kubeconfig allows, and for how long.
func (s *stage) token(secretName, key string) (string, error) {
	secret := &corev1.Secret{}
	if err := s.get(secretName, secret); err != nil {
		return "", err
	}
	kubeconfig, err := omni.ParseKubeconfig(secret.Data[key])
	must(s.t, err)
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(kubeconfig.Token, ".")[1])
	must(s.t, err)
	var claims struct {
		User   string   `json:"sub"`
		Groups []string `json:"groups"`
	}
	must(s.t, json.Unmarshal(payload, &claims))
	file, err := clientcmd.Load(secret.Data[key])
	must(s.t, err)
	return fmt.Sprint(claims, kubeconfig.Expires.Sub(kubeconfig.Issued), file.Contexts[file.CurrentContext].Namespace), nil
}

// joinData shows the bootstrap data of a machine that has yet to be provisioned.
func joinData(s *stage) {
	server := s.omniCluster()
	for _, name := range []string{"token-a", "token-b"} {
		tokens := map[string]string{}
		for _, key := range []string{"a", "b", "token"} {
			var err error
			tokens[key], err = server.NewJoinToken(s.t.Context(), name+key)
			must(s.t, err)
		}
		s.secret(name, tokens)
	}
	s.run(bootstrap.Setup)
	s.surround = func(obj *object) {
		s.machineFor(obj, infrav1.OmniMachineKind, "a", "", clusterv1.Bootstrap{ConfigRef: refTo("bootstrap", bootstrapv1.OmniConfigKind, obj.GetName())})
	}
	s.observe = func(obj *object) (string, error) {
		data := &corev1.Secret{}
		err := s.get(obj.GetName(), data)
		return string(data.Data["value"]), err
	}
}

func kubeconfigExport(s *stage) {
	s.omniCluster()
	s.run(kubeconfigexport.Setup)
	s.observe = func(obj *object) (string, error) {
		export := as[addonsv1.KubeconfigExport](s.t, obj)
		if _, err := s.verdict(obj, clusterv1.ReadyCondition); err != nil {
			return "", err
		}
		token, err := s.token(export.Spec.TargetSecretRef.Name, addonsv1.DefaultExportKey)
		return fmt.Sprint(token, " renewed ", export.Status.Token.ExpiresAt.Sub(export.Status.Token.RenewAt.Time), " early"), err
	}
}

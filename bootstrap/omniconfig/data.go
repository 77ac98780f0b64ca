package omniconfig

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	dataKey = "value"
	// inputsAnnotation marks a data Secret as ours, with a digest of the token and the CA that went into it.
	inputsAnnotation = shared.KeyPrefix + "join-inputs"
)

// publishData keeps the bootstrap data, which is Omni's join configuration and trust in its CA. Nothing
// in it belongs to the cluster: Omni sends the machine's real configuration over its own tunnel.
func (r *reconciler) publishData(ctx context.Context, config *bootstrapv1.OmniConfig, around relatives) error {
	stored := connection.SecretMetadata()
	err := r.cache.Get(ctx, client.ObjectKeyFromObject(config), stored)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Secret %s: %w", config.Name, err)
	}
	exists := err == nil

	// A machine reads its data once. After that, neither Omni nor the token's Secret needs to be there.
	consumed := config.Status.Machine.ProviderID != "" || around.machine.Spec.ProviderID != "" || !around.machine.DeletionTimestamp.IsZero()
	if !consumed {
		if err := omnitemplate.ValidateSettings(config.Spec.TalosSettings); err != nil {
			return progress.Waitf(bootstrapv1.InvalidConfigReason, "%v", err)
		}
	}
	if !exists || !consumed || !metav1.IsControlledBy(stored, config) {
		if err := r.writeData(ctx, config, stored, exists && consumed); err != nil {
			return err
		}
	}
	config.Status.DataSecretName, config.Status.Initialization.DataSecretCreated = config.Name, new(true)
	return nil
}

func (r *reconciler) writeData(ctx context.Context, config *bootstrapv1.OmniConfig, stored *metav1.PartialObjectMetadata, keepData bool) error {
	var session *omni.Session
	var token, inputs string
	if !keepData {
		var err error
		if session, err = r.session(ctx, config); err != nil {
			return err
		}
		if token, err = r.joinToken(ctx, config); err != nil {
			return err
		}
		inputs = digest(token, session.CA)
		if stored.Annotations[inputsAnnotation] == inputs && metav1.IsControlledBy(stored, config) {
			return nil
		}
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: config.Namespace, Name: config.Name}, Type: clusterv1.ClusterSecretType}
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, secret, func() error {
		if secret.ResourceVersion != "" && secret.Annotations[inputsAnnotation] == "" && !metav1.IsControlledBy(secret, config) {
			return progress.Waitf(bootstrapv1.DataSecretTakenReason, "Secret %s is someone else's; delete or rename it", config.Name)
		}
		if keepData && secret.ResourceVersion == "" {
			return fmt.Errorf("the Secret %s has just been deleted", config.Name)
		}
		if !keepData && secret.Annotations[inputsAnnotation] != inputs {
			data, err := joinData(ctx, session, token)
			if err != nil {
				return err
			}
			secret.Data = map[string][]byte{dataKey: data}
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, inputsAnnotation, inputs)
		}
		metav1.SetMetaDataLabel(&secret.ObjectMeta, clusterv1.ClusterNameLabel, ownership.ClusterName(config))
		return controllerutil.SetControllerReference(config, secret, r.client.Scheme())
	})
	return err
}

func joinData(ctx context.Context, session *omni.Session, token string) ([]byte, error) {
	response, err := session.Management.GetMachineJoinConfig(ctx, token, false)
	if err != nil {
		words := omni.Words(err)
		if token != "" {
			words = strings.ReplaceAll(words, token, "<token>")
		}
		return nil, fmt.Errorf("asking Omni for the join configuration: %s", words)
	}
	data := strings.TrimSpace(response.GetConfig()) + "\n"
	if session.CA != "" {
		data += "---\n" + omnitemplate.TrustDocument(session.CA)
	}
	return []byte(data), nil
}

// joinToken returns "" for Omni's default token.
func (r *reconciler) joinToken(ctx context.Context, config *bootstrapv1.OmniConfig) (string, error) {
	ref := config.Spec.JoinTokenSecretRef
	if ref.Name == "" {
		return "", nil
	}
	secret, err := r.secrets.Get(ctx, client.ObjectKey{Namespace: config.Namespace, Name: ref.Name})
	if apierrors.IsNotFound(err) {
		return "", progress.Waitf(bootstrapv1.JoinTokenUnavailableReason, "Secret %s does not exist; create it", ref.Name)
	}
	if err != nil {
		return "", fmt.Errorf("reading Secret %s: %w", ref.Name, err)
	}
	key := ref.KeyOr(bootstrapv1.DefaultJoinTokenKey)
	token := connection.CleanText(string(secret.Data[key]))
	if token == "" {
		return "", progress.Waitf(bootstrapv1.JoinTokenUnavailableReason, "Secret %s has no value under the key %q", ref.Name, key)
	}
	return token, nil
}

func (r *reconciler) session(ctx context.Context, config *bootstrapv1.OmniConfig) (*omni.Session, error) {
	if config.ConnectionName() == "" {
		return nil, progress.Waitf(bootstrapv1.WaitingForControlPlaneReason,
			"waiting for the Cluster's OmniControlPlane to reach Omni; its Synced condition says more")
	}
	return r.pool.For(ctx, config)
}

func digest(token, ca string) string {
	sum := sha256.Sum256([]byte(token + "\x00" + ca))
	return "v1:" + hex.EncodeToString(sum[:8])
}

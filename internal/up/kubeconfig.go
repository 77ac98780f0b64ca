package up

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/statedir"
)

// cluster is the new cluster, reached with the saved kubeconfig.
func (w *workflow) cluster() kube.Target { return kube.Target{Kubeconfig: Kubeconfig(w.Folder)} }

func (w *workflow) savedKubeconfig() []byte {
	text, _ := os.ReadFile(Kubeconfig(w.Folder)) // One that cannot be read is replaced.
	return text
}

func (w *workflow) kubeconfigIn(ctx context.Context, manager client.Client) ([]byte, error) {
	stored := &corev1.Secret{}
	err := manager.Get(ctx, client.ObjectKey{Namespace: w.journal.Namespace, Name: secret.Name(w.journal.Name, secret.Kubeconfig)}, stored)
	return stored.Data[secret.KubeconfigDataName], err
}

func (w *workflow) saveKubeconfig(text []byte) error {
	if bytes.Equal(text, w.savedKubeconfig()) {
		return nil
	}
	if token, err := omni.ParseKubeconfig(text); err == nil && token.ClusterUUID != w.journal.ClusterUUID {
		w.journal.ClusterUUID = token.ClusterUUID
		if w.Input.omni != nil {
			w.journal.OmniEndpoint = w.Input.omni.Connection.Endpoint
		}
		if err := w.save(); err != nil {
			return err
		}
	}
	return statedir.WriteFile(Kubeconfig(w.Folder), text)
}

// renewKubeconfig replaces a saved token that is past half of its life, as it is after a long interruption.
func (w *workflow) renewKubeconfig(ctx context.Context) error {
	text := w.savedKubeconfig()
	token, err := omni.ParseKubeconfig(text)
	if len(text) > 0 && (err != nil || time.Until(token.Expires) > time.Since(token.Issued)) {
		return nil
	}
	if w.Input != nil && w.Input.omni != nil {
		if text, err = w.issueKubeconfig(ctx); err != nil {
			return err
		}
		return w.saveKubeconfig(text)
	}
	managers := []client.Client{w.seedClient}
	if own, err := connect(w.cluster()); err == nil {
		managers = append(managers, own)
	}
	for _, manager := range slices.Backward(managers) {
		if manager == nil {
			continue
		}
		if text, err = w.kubeconfigIn(ctx, manager); err == nil {
			return statedir.WriteFile(Kubeconfig(w.Folder), text)
		}
	}
	return fmt.Errorf("no management cluster gives a new kubeconfig; write one to %s with `omnictl kubeconfig --service-account`: %w", Kubeconfig(w.Folder), err)
}

func (w *workflow) writeKubeconfig(ctx context.Context) error {
	earlier := w.savedKubeconfig()
	if err := w.renewKubeconfig(ctx); err != nil {
		return err
	}
	text := w.savedKubeconfig()
	w.result.Kubeconfig = Kubeconfig(w.Folder)
	if token, err := omni.ParseKubeconfig(text); err == nil {
		w.result.Expires = token.Expires
	}
	if w.KubeconfigPath == "" {
		return nil
	}
	if err := w.checkKubeconfigPath(earlier); err != nil {
		return err
	}
	w.result.Kubeconfig = w.KubeconfigPath
	path := w.KubeconfigPath
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	return statedir.WriteFile(path, text)
}

// checkKubeconfigPath accepts a free place, and a file that holds nothing but access to this very cluster.
func (w *workflow) checkKubeconfigPath(earlier []byte) error {
	path := w.KubeconfigPath
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return checkWritable(filepath.Dir(path))
	case err != nil:
		return fmt.Errorf("--write-kubeconfig: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("--write-kubeconfig: %s is not a regular file", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--write-kubeconfig: %w", err)
	}
	if len(text) > 0 && !bytes.Equal(text, earlier) && !bytes.Equal(text, w.savedKubeconfig()) && !isOnlyFor(text, w.journal.ClusterUUID) {
		return fmt.Errorf("--write-kubeconfig: %s holds something other than this cluster's kubeconfig: choose another path, or remove the file", path)
	}
	return checkWritable(filepath.Dir(path))
}

func isOnlyFor(kubeconfig []byte, clusterUUID string) bool {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil || len(config.Clusters) != 1 || len(config.AuthInfos) != 1 || len(config.Contexts) != 1 {
		return false
	}
	token, err := omni.ParseKubeconfig(kubeconfig)
	return err == nil && clusterUUID != "" && token.ClusterUUID == clusterUUID
}

// checkWritable judges a folder that is yet to be made by the nearest one above it.
func checkWritable(dir string) error {
	err := unix.Access(dir, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return checkWritable(filepath.Dir(dir))
	}
	if err != nil {
		return fmt.Errorf("--write-kubeconfig: cannot write in %s: %w", dir, err)
	}
	return nil
}

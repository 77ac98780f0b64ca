package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// mounts maps a container's mount paths to their local copies.
type mounts map[string]string

// localise rewrites a path in a mount to the local copy, and leaves any other text alone.
func (m mounts) localise(value string) string {
	for dir := path.Clean(value); path.IsAbs(dir) && dir != "/"; dir = path.Dir(dir) {
		if local, ok := m[dir]; ok {
			return local + strings.TrimPrefix(path.Clean(value), dir)
		}
	}
	return value
}

func (m mounts) localiseArg(arg string) string {
	if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
		return flag + "=" + m.localise(value)
	}
	return m.localise(arg)
}

// writeVolumes copies the volumes that a Pod's container mounts into dir.
func (s sources) writeVolumes(ctx context.Context, spec *corev1.PodSpec, dir string) (mounts, error) {
	result := mounts{}
	for _, volume := range spec.Volumes {
		mounted := slices.DeleteFunc(slices.Clone(spec.Containers[0].VolumeMounts), func(m corev1.VolumeMount) bool { return m.Name != volume.Name })
		if len(mounted) == 0 {
			continue
		}
		// The API server admits no volume name, item path or subPath that could lead out of dir.
		local := filepath.Join(dir, volume.Name)
		if err := s.writeVolume(ctx, volume.VolumeSource, local); err != nil {
			return nil, fmt.Errorf("volume %s: %w", volume.Name, err)
		}
		for _, mount := range mounted {
			result[path.Clean(mount.MountPath)] = filepath.Join(local, mount.SubPath)
		}
	}
	return result, nil
}

func (s sources) writeVolume(ctx context.Context, source corev1.VolumeSource, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	switch {
	case source.Secret != nil:
		data, err := s.secret(ctx, source.Secret.SecretName, source.Secret.Optional)
		if err != nil {
			return err
		}
		return writeItems(dir, data, source.Secret.Items, source.Secret.Optional)
	case source.ConfigMap != nil:
		data, err := s.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Optional)
		if err != nil {
			return err
		}
		return writeItems(dir, data, source.ConfigMap.Items, source.ConfigMap.Optional)
	case source.EmptyDir != nil:
		return nil
	default:
		return errors.New("a local cluster supports only secret, configMap and emptyDir volumes")
	}
}

func writeItems(dir string, data map[string][]byte, items []corev1.KeyToPath, optional *bool) error {
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	var errs []error
	for _, item := range items {
		if content, ok := data[item.Key]; ok {
			errs = append(errs, writeFile(filepath.Join(dir, item.Path), content))
		} else if !ptr.Deref(optional, false) {
			errs = append(errs, fmt.Errorf("its source has no key %q", item.Key))
		}
	}
	return errors.Join(errs...)
}

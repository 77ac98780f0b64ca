package omni

import (
	"context"
	"fmt"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// LatestSnapshot returns the name of the cluster's newest etcd backup, or "". Backups cannot be watched.
func (s *Session) LatestSnapshot(ctx context.Context, cluster string) (string, error) {
	backups, err := s.list(ctx, KindOf[*omnires.EtcdBackup](), cluster)
	if err != nil {
		return "", fmt.Errorf("listing the etcd backups in Omni: %s", Words(err))
	}
	var name string
	var newest time.Time
	for _, res := range backups {
		if backup, ok := res.(*omnires.EtcdBackup); ok {
			if spec := backup.TypedSpec().Value; spec.GetCreatedAt().AsTime().After(newest) {
				name, newest = spec.GetSnapshot(), spec.GetCreatedAt().AsTime()
			}
		}
	}
	return name, nil
}

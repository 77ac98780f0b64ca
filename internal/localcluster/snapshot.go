package localcluster

import (
	"context"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// SnapshotAPIServer returns what a server started by StartAPIServer holds in etcd, at one revision, by key.
// Keys that expire, such as those of events, are left out.
func (c *Cluster) SnapshotAPIServer(ctx context.Context, name string) (map[string][]byte, error) {
	prefix := c.extraServerSpec(name).etcdPrefix + "/"
	stored, err := c.etcd.member.Server.Range(ctx, &etcdserverpb.RangeRequest{Key: []byte(prefix), RangeEnd: []byte(clientv3.GetPrefixRangeEnd(prefix))})
	if err != nil {
		return nil, fmt.Errorf("reading the objects of API server %q: %w", name, err)
	}
	snapshot := map[string][]byte{}
	for _, kv := range stored.Kvs {
		if kv.Lease == 0 {
			snapshot[strings.TrimPrefix(string(kv.Key), prefix)] = kv.Value
		}
	}
	return snapshot, nil
}

// RestoreAPIServer stores a snapshot for the server that StartAPIServer will start under the name.
func (c *Cluster) RestoreAPIServer(ctx context.Context, name string, snapshot map[string][]byte) error {
	prefix := c.extraServerSpec(name).etcdPrefix + "/"
	for key, value := range snapshot {
		if _, err := c.etcd.member.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(prefix + key), Value: value}); err != nil {
			return fmt.Errorf("restoring the objects of API server %q: %w", name, err)
		}
	}
	return nil
}

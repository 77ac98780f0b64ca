package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// etcd is a single embedded member. It has no authentication, so it listens on a private socket and on no port.
type etcd struct {
	url    string
	member *embed.Etcd
	log    *os.File
}

func startEtcd(ctx context.Context, s *state, durable bool) (*etcd, error) {
	log, err := s.openLog("etcd")
	if err != nil {
		return nil, err
	}
	socket := url.URL{Scheme: "unix", Path: s.socket(etcdSocket)}
	member, err := embed.StartEtcd(etcdConfig(s.path("etcd"), socket, log, durable))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting etcd: %w", err), log.Close())
	}
	e := &etcd{url: socket.String(), member: member, log: log}
	select {
	case <-member.Server.ReadyNotify():
		return e, nil
	case <-ctx.Done():
		member.Server.Stop() // Close alone would wait for readiness.
		return nil, errors.Join(fmt.Errorf("waiting for etcd (see %s): %w", log.Name(), ctx.Err()), e.stop())
	}
}

func etcdConfig(dir string, socket url.URL, log *os.File, durable bool) *embed.Config {
	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.ListenPeerUrls = []url.URL{socket}, nil
	// Nobody dials an advertised address, but etcd insists on one of the form host:port.
	config.AdvertiseClientUrls = []url.URL{{Scheme: "unix", Host: "unused:0"}}
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = !durable
	// A lone member still sits out an election timeout before it leads.
	config.TickMs, config.ElectionMs = 20, 100
	config.WarningApplyDuration, config.WarningUnaryRequestDuration = time.Second, time.Second
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.New(zapcore.NewCore(encoder, log, zap.WarnLevel)))
	return config
}

func (e *etcd) deletePrefix(ctx context.Context, prefix string) error {
	_, err := e.member.Server.DeleteRange(ctx, &etcdserverpb.DeleteRangeRequest{
		Key: []byte(prefix), RangeEnd: []byte(clientv3.GetPrefixRangeEnd(prefix)),
	})
	return err
}

func (e *etcd) stop() error {
	e.member.Close()
	return e.log.Close()
}

package faults_test

import (
	"context"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

var errOmniCut = status.Error(codes.Unavailable, errCut.Error())

// omniTap stands in a cluster's Omni.
type omniTap struct {
	cluster *cluster
	// callers holds processes by the address of their connection, since watches do not name their caller.
	callers sync.Map
}

func (t *omniTap) options() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(t.unary), grpc.ChainStreamInterceptor(t.stream)}
}

// caller returns nil for a connection that has only watched so far.
func (t *omniTap) caller(ctx context.Context) *process {
	from, _ := peer.FromContext(ctx)
	if named := metadata.ValueFromIncomingContext(ctx, callerKey); len(named) > 0 {
		p, _ := t.cluster.run.processes.Load(named[0])
		t.callers.Store(from.Addr.String(), p)
	}
	stored, _ := t.callers.Load(from.Addr.String())
	p, _ := stored.(*process)
	return p
}

func (t *omniTap) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	p, method := t.caller(ctx), path.Base(info.FullMethod)
	switch {
	case !t.cluster.links[omniAPI].admit(ctx) || (p != nil && p.dead()):
		return nil, errOmniCut
	case !omnisim.IsWrite(method):
		return handle(ctx, req)
	case p == nil:
		t.cluster.run.violate("the tap cannot tell who calls %s in Omni", method)
		return nil, errOmniCut
	}
	replied := t.cluster.run.pass(p, t.describe(ctx, method, req), func() bool {
		reply, err = handle(ctx, req)
		return err == nil
	})
	if !replied {
		return nil, errOmniCut
	}
	return reply, err
}

func (t *omniTap) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	p, method := t.caller(stream.Context()), path.Base(info.FullMethod)
	switch {
	case !t.cluster.links[omniAPI].admit(stream.Context()) || (p != nil && p.dead()):
		return errOmniCut
	case method == "Watch":
		return handle(service, heldStream{stream, t})
	case method != "KubernetesSyncManifests":
		return handle(service, stream)
	}
	replied := t.cluster.run.pass(p, write{target: omniAPI, verb: method}, func() bool {
		err = handle(service, stream)
		return err == nil
	})
	if !replied {
		return errOmniCut
	}
	return err
}

type heldStream struct {
	grpc.ServerStream
	tap *omniTap
}

func (s heldStream) SendMsg(message any) error {
	if p := s.tap.caller(s.Context()); p != nil {
		p.awaitRelease(s.Context())
	}
	return s.ServerStream.SendMsg(message)
}

func (t *omniTap) describe(ctx context.Context, method string, req any) write {
	var sent *v1alpha1.Resource
	var named interface {
		GetNamespace() string
		GetType() string
		GetId() string
	}
	switch req := req.(type) {
	case *v1alpha1.CreateRequest:
		sent, named = req.GetResource(), req.GetResource().GetMetadata()
	case *v1alpha1.UpdateRequest:
		sent, named = req.GetNewResource(), req.GetNewResource().GetMetadata()
	case *v1alpha1.DestroyRequest:
		named = req
	case *v1alpha1.TeardownRequest:
		named = req
	case *v1alpha1.TeardownAndDestroyRequest:
		named = req
	}
	kind, _, _ := strings.Cut(named.GetType(), ".")
	w := write{target: omniAPI, verb: method, kind: kind, role: masked(named.GetId())}
	stored := t.stored(ctx, resource.NewMetadata(named.GetNamespace(), named.GetType(), named.GetId(), resource.VersionUndefined))
	for _, res := range []*v1alpha1.Resource{sent, stored} {
		if set := res.GetMetadata().GetLabels()[omnires.LabelMachineSet]; set != "" && set != named.GetId() {
			w.role = masked(named.GetId() + "@" + set)
		}
	}
	if sent != nil && stored != nil {
		w.fields = changedInOmni(stored, sent)
	}
	return w
}

func (t *omniTap) stored(ctx context.Context, pointer resource.Pointer) *v1alpha1.Resource {
	res, err := t.cluster.omni.State().Get(ctx, pointer)
	if err != nil {
		return nil
	}
	wrapped, err := protobuf.FromResource(res, protobuf.WithoutYAML())
	if err != nil {
		return nil
	}
	marshaled, _ := wrapped.Marshal() // It returns no error.
	return marshaled
}

// changedInOmni names the fields of a spec by their protobuf numbers.
func changedInOmni(before, after *v1alpha1.Resource) []string {
	parts := func(res *v1alpha1.Resource) map[string]string {
		found := map[string]string{"phase": res.GetMetadata().GetPhase()}
		for key, value := range res.GetMetadata().GetLabels() {
			found["labels."+key] = "=" + value
		}
		for key, value := range res.GetMetadata().GetAnnotations() {
			found["annotations."+key] = "=" + value
		}
		for spec := res.GetSpec().GetProtoSpec(); len(spec) > 0; {
			number, _, length := protowire.ConsumeField(spec)
			if length < 0 {
				break
			}
			found["spec."+strconv.Itoa(int(number))] += string(spec[:length])
			spec = spec[length:]
		}
		return found
	}
	old, changed := parts(before), []string{}
	for key, value := range parts(after) {
		if old[key] != value {
			changed = append(changed, key)
		}
		delete(old, key)
	}
	for key := range old {
		changed = append(changed, "-"+key)
	}
	return changed
}

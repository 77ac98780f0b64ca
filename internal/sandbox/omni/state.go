package omni

import (
	"context"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/omni/client/pkg/omni/resources/auth"
	"github.com/siderolabs/omni/client/pkg/omni/resources/common"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"github.com/siderolabs/omni/client/pkg/omni/resources/system"
	"github.com/siderolabs/omni/client/pkg/omni/resources/virtual"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	secretTypes = []resource.Type{omnires.ClusterSecretsType, omnires.ClusterMachineConfigType, omnires.ClusterMachineSecretsType}
	publicTypes = []resource.Type{system.SysVersionType, virtual.CurrentUserType, omnires.FeaturesConfigType, omnires.TalosVersionType}
	adminTypes  = []resource.Type{
		auth.AccessPolicyType, auth.SAMLLabelRuleType, auth.IdentityType, auth.UserType, omnires.EtcdBackupS3ConfType,
	}
	joinTokenTypes = []resource.Type{siderolink.JoinTokenType, siderolink.DefaultJoinTokenType}
)

// guardedState is the state as the API shows it: behind roles and validation.
type guardedState struct {
	state.CoreState
	server *Server
	// as is the caller of every call. If nil, the caller is whoever signed the call.
	as *account
}

func (g *guardedState) caller(ctx context.Context) *account {
	if g.as != nil {
		return g.as
	}
	return callerOf(ctx)
}

func (g *guardedState) mayRead(ctx context.Context, kind resource.Kind) error {
	switch {
	case slices.Contains(secretTypes, kind.Type()):
		return status.Errorf(codes.PermissionDenied, "no access is permitted on resource %s", kind.Type())
	case slices.Contains(publicTypes, kind.Type()):
		return nil
	case slices.Contains(adminTypes, kind.Type()):
		return g.caller(ctx).require(RoleAdmin)
	}
	return g.caller(ctx).require(RoleReader)
}

func (g *guardedState) mayWrite(ctx context.Context, kind resource.Kind, verb state.Verb, owner string) error {
	switch {
	case owner != "":
		return status.Error(codes.PermissionDenied, "only controllers may act as the owner of a resource")
	case slices.Contains(adminTypes, kind.Type()), slices.Contains(joinTokenTypes, kind.Type()):
		return g.caller(ctx).require(RoleAdmin)
	case slices.Contains(common.UserManagedResourceTypes, kind.Type()), kind.Type() == siderolink.LinkType && verb != state.Create:
		return g.caller(ctx).require(RoleOperator)
	}
	return status.Errorf(codes.PermissionDenied, "only read access is permitted on resource %s", kind.Type())
}

func (g *guardedState) Get(ctx context.Context, ptr resource.Pointer, opts ...state.GetOption) (resource.Resource, error) {
	if err := g.mayRead(ctx, ptr); err != nil {
		return nil, err
	}
	if user := virtual.NewCurrentUser(); keyOf(ptr) == keyOf(user.Metadata()) {
		caller, spec := g.caller(ctx), user.TypedSpec().Value
		spec.Identity, spec.Role, spec.UserId = caller.identity, caller.role.String(), caller.id
		return user, nil
	}
	return g.CoreState.Get(ctx, ptr, opts...)
}

func (g *guardedState) List(ctx context.Context, kind resource.Kind, opts ...state.ListOption) (resource.List, error) {
	if err := g.mayRead(ctx, kind); err != nil {
		return resource.List{}, err
	}
	return g.CoreState.List(ctx, kind, opts...)
}

func (g *guardedState) Watch(ctx context.Context, ptr resource.Pointer, ch chan<- state.Event, opts ...state.WatchOption) error {
	if err := g.mayRead(ctx, ptr); err != nil {
		return err
	}
	return g.CoreState.Watch(ctx, ptr, ch, opts...)
}

func (g *guardedState) WatchKind(ctx context.Context, kind resource.Kind, ch chan<- state.Event, opts ...state.WatchKindOption) error {
	if err := g.mayRead(ctx, kind); err != nil {
		return err
	}
	return g.CoreState.WatchKind(ctx, kind, ch, opts...)
}

func (g *guardedState) WatchKindAggregated(ctx context.Context, kind resource.Kind, ch chan<- []state.Event, opts ...state.WatchKindOption) error {
	if err := g.mayRead(ctx, kind); err != nil {
		return err
	}
	return g.CoreState.WatchKindAggregated(ctx, kind, ch, opts...)
}

func (g *guardedState) Create(ctx context.Context, res resource.Resource, opts ...state.CreateOption) (err error) {
	if err := g.mayWrite(ctx, res.Metadata(), state.Create, collect(opts).Owner); err != nil {
		return err
	}
	g.server.update(func() {
		if err = refusal(g.server.validateWrite(ctx, nil, res)); err == nil {
			err = g.CoreState.Create(ctx, res, opts...)
		}
	})
	return err
}

func (g *guardedState) Update(ctx context.Context, res resource.Resource, opts ...state.UpdateOption) error {
	if err := g.mayWrite(ctx, res.Metadata(), state.Update, collect(opts).Owner); err != nil {
		return err
	}
	validate := func(old resource.Resource) error {
		if tearingDown(res) && !tearingDown(old) {
			return g.server.validateRemoval(ctx, old)
		}
		return g.server.validateWrite(ctx, old, res)
	}
	return g.change(ctx, res.Metadata(), validate, func() error { return g.CoreState.Update(ctx, res, opts...) })
}

func (g *guardedState) Destroy(ctx context.Context, ptr resource.Pointer, opts ...state.DestroyOption) error {
	if err := g.mayWrite(ctx, ptr, state.Destroy, collect(opts).Owner); err != nil {
		return err
	}
	validate := func(old resource.Resource) error { return g.server.validateRemoval(ctx, old) }
	return g.change(ctx, ptr, validate, func() error { return g.CoreState.Destroy(ctx, ptr, opts...) })
}

// change validates and writes an existing resource in one step.
func (g *guardedState) change(ctx context.Context, ptr resource.Pointer, validate func(old resource.Resource) error, write func() error) (err error) {
	g.server.update(func() {
		var old resource.Resource
		if old, err = g.CoreState.Get(ctx, ptr); err != nil {
			return
		}
		if err = refusal(validate(old)); err == nil {
			err = write()
		}
	})
	return err
}

func refusal(err error) error {
	if err == nil {
		return nil
	}
	return status.Errorf(codes.InvalidArgument, "failed to validate: %v", err)
}

func collect[Option ~func(*Options), Options any](opts []Option) (options Options) {
	for _, apply := range opts {
		apply(&options)
	}
	return options
}

package omni

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/siderolabs/go-api-signature/pkg/message"
	"github.com/siderolabs/go-api-signature/pkg/pgp"
	"github.com/siderolabs/go-api-signature/pkg/serviceaccount"
	"github.com/siderolabs/omni/client/pkg/access"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const keyLifetime = 365 * 24 * time.Hour

// Role is what an account may do. Each role includes those before it.
type Role int

// Omni's roles.
const (
	RoleNone Role = iota
	RoleReader
	RoleOperator
	RoleAdmin
)

// String returns Omni's name for the role.
func (r Role) String() string { return [...]string{"None", "Reader", "Operator", "Admin"}[r] }

type account struct {
	id       string
	identity string
	role     Role
	key      *pgp.Key
}

func (a *account) require(role Role) error {
	if a.role < role {
		return status.Errorf(codes.PermissionDenied, "unauthorized: insufficient role: %q", a.role)
	}
	return nil
}

type accounts struct {
	mu            sync.RWMutex
	byFingerprint map[string]*account
}

// NewServiceAccount registers a service account and returns its key. Using a name again adds a key.
func (s *Server) NewServiceAccount(name string, role Role) (string, error) {
	identity := name + access.ServiceAccountNameSuffix
	key, err := pgp.GenerateKey(name, "", identity, keyLifetime)
	if err != nil {
		return "", err
	}
	s.accounts.mu.Lock()
	defer s.accounts.mu.Unlock()
	if s.accounts.byFingerprint == nil {
		s.accounts.byFingerprint = map[string]*account{}
	}
	s.accounts.byFingerprint[key.Fingerprint()] = &account{id: uuid.NewString(), identity: identity, role: role, key: key}
	return serviceaccount.Encode(name, key)
}

// RevokeServiceAccountKey makes later calls signed with the key fail as unauthenticated.
func (s *Server) RevokeServiceAccountKey(key string) error {
	decoded, err := serviceaccount.Decode(key)
	if err != nil {
		return err
	}
	s.accounts.mu.Lock()
	defer s.accounts.mu.Unlock()
	delete(s.accounts.byFingerprint, decoded.Key.Fingerprint())
	return nil
}

type callerKey struct{}

// authenticate checks the call's signature and records the caller in the returned context.
func (a *accounts) authenticate(ctx context.Context, method string) (context.Context, error) {
	md, _ := metadata.FromIncomingContext(ctx)
	signed := message.NewGRPC(md, method)
	signature, err := signed.Signature()
	if err != nil {
		return nil, status.Error(codes.Unauthenticated, "missing valid signature")
	}
	a.mu.RLock()
	caller := a.byFingerprint[signature.KeyFingerprint]
	a.mu.RUnlock()
	if caller == nil || signed.VerifySignature(caller.key) != nil {
		return nil, status.Error(codes.Unauthenticated, "invalid signature")
	}
	return context.WithValue(ctx, callerKey{}, caller), nil
}

func callerOf(ctx context.Context) *account {
	if caller, ok := ctx.Value(callerKey{}).(*account); ok {
		return caller
	}
	return &account{role: RoleNone}
}

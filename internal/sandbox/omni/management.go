package omni

import (
	"context"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/siderolabs/omni/client/api/omni/management"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/siderolink"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	eventSinkPort    = 8090
	logServerPort    = 8092
	maxTokenLifetime = 10 * 365 * 24 * time.Hour
)

// tokenClaims are the claims of a service-account kubeconfig.
type tokenClaims struct {
	jwt.RegisteredClaims
	Groups      []string `json:"groups"`
	Cluster     string   `json:"cluster"`
	ClusterUUID string   `json:"cluster_uuid"`
}

type managementService struct {
	management.UnimplementedManagementServiceServer
	server *Server
}

// JoinConfig renders the documents with which a machine joins. An empty token means the default one;
// any other is not checked. The documents do not include trust in the CA.
func (s *Server) JoinConfig(ctx context.Context, token string) (string, error) {
	reply, err := s.joinConfig(ctx, token, false)
	return reply.GetConfig(), err
}

func (s *Server) joinConfig(ctx context.Context, token string, tunnel bool) (_ *management.GetMachineJoinConfigResponse, err error) {
	if token == "" {
		if token, err = s.defaultJoinToken(ctx); err != nil {
			return nil, err
		}
	}
	options, err := siderolink.NewJoinOptions(
		siderolink.WithMachineAPIURL(s.endpoint),
		siderolink.WithJoinToken(token),
		siderolink.WithGRPCTunnel(tunnel),
		siderolink.WithEventSinkPort(eventSinkPort),
		siderolink.WithLogServerPort(logServerPort),
	)
	if err != nil {
		return nil, err
	}
	config, err := options.RenderJoinConfig()
	if err != nil {
		return nil, err
	}
	return &management.GetMachineJoinConfigResponse{Config: string(config), KernelArgs: options.GetKernelArgs()}, nil
}

func (m *managementService) GetMachineJoinConfig(ctx context.Context, request *management.GetMachineJoinConfigRequest) (*management.GetMachineJoinConfigResponse, error) {
	if err := callerOf(ctx).require(RoleReader); err != nil {
		return nil, err
	}
	return m.server.joinConfig(ctx, request.JoinToken, request.UseGrpcTunnel)
}

func (m *managementService) Kubeconfig(ctx context.Context, request *management.KubeconfigRequest) (*management.KubeconfigResponse, error) {
	if err := checkKubeconfigRequest(callerOf(ctx), request); err != nil {
		return nil, err
	}
	names := metadata.ValueFromIncomingContext(ctx, "context")
	if len(names) == 0 {
		return nil, status.Error(codes.InvalidArgument, "the cluster name is not set")
	}
	id, ok := find[*omnires.ClusterUUID](ctx, m.server.store, names[0])
	if !ok {
		return nil, status.Errorf(codes.NotFound, "cluster %q does not exist", names[0])
	}
	now := time.Now()
	kubeconfig, err := m.server.kubeconfig(tokenClaims{
		RegisteredClaims: jwt.RegisteredClaims{
			Subject:   request.ServiceAccountUser,
			IssuedAt:  jwt.NewNumericDate(now),
			ExpiresAt: jwt.NewNumericDate(now.Add(request.ServiceAccountTtl.AsDuration())),
		},
		Groups:      request.ServiceAccountGroups,
		Cluster:     names[0],
		ClusterUUID: id.TypedSpec().Value.Uuid,
	})
	return &management.KubeconfigResponse{Kubeconfig: kubeconfig}, err
}

func checkKubeconfigRequest(caller *account, request *management.KubeconfigRequest) error {
	if err := caller.require(RoleOperator); err != nil {
		return err
	}
	switch ttl := request.ServiceAccountTtl.AsDuration(); {
	case request.BreakGlass:
		return status.Error(codes.PermissionDenied, "break-glass access is not enabled on this server")
	case !request.ServiceAccount:
		return status.Error(codes.Unimplemented, "the simulator issues only service-account kubeconfigs")
	case request.ServiceAccountUser == "":
		return status.Error(codes.InvalidArgument, "the service account's user is not set")
	case ttl <= 0 || ttl > maxTokenLifetime:
		return status.Error(codes.InvalidArgument, "the service account's TTL must be positive and at most 10 years")
	}
	return nil
}

// kubeconfig has no CA data, as Omni's has none.
func (s *Server) kubeconfig(claims tokenClaims) ([]byte, error) {
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(s.signingKey)
	if err != nil {
		return nil, err
	}
	name := "sandbox-" + claims.Cluster + "-" + claims.Subject
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.proxyURL}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: "default"}},
		CurrentContext: name,
	})
}

// Package openchami is a client of a site's OpenCHAMI services and BMCs, with one shared view of the
// inventory per connection.
package openchami

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/progress"
)

// Settings is everything needed to open a session.
type Settings struct {
	SMD string
	// CA holds PEM certificates to trust besides the system's, or is empty.
	CA string
	// Token is a JWT. It is empty if TokenSmith is used.
	Token      string
	TokenSmith TokenSmithSettings
	Boot       infrav1.OpenCHAMIBootEndpoint
	Metadata   infrav1.OpenCHAMIMetadataEndpoint
	Power      infrav1.OpenCHAMIPowerEndpoint
	BMC        BMCSettings
	// Metrics counts the session's calls, unless it is nil.
	Metrics *metrics.Connection
}

// TokenSmithSettings holds TokenSmith's URL and a client certificate with its key, as PEM.
type TokenSmithSettings struct {
	URL, Certificate, Key string
}

// BMCSettings says how to sign in to BMCs. Without a user name, each account is read from SMD.
type BMCSettings struct {
	Username, Password string
	// CA replaces the connection's, unless it is empty.
	CA                 string
	InsecureSkipVerify bool
}

// String keeps the credentials out of logs.
func (s Settings) String() string { return s.SMD }

// String keeps the key out of logs.
func (s TokenSmithSettings) String() string { return s.URL }

// String keeps the password out of logs.
func (s BMCSettings) String() string { return s.Username }

// Kind describes OpenCHAMIConnection to a connection.Pool.
func Kind(timing Timing) connection.Kind[*Session] {
	return connection.Kind[*Session]{
		Name:    "OpenCHAMIConnection",
		New:     func() connection.Object { return &infrav1.OpenCHAMIConnection{} },
		NewList: func() client.ObjectList { return &infrav1.OpenCHAMIConnectionList{} },
		Resolve: func(conn connection.Object, read connection.SecretGetter) (connection.Settings, error) {
			settings, err := Resolve(conn.(*infrav1.OpenCHAMIConnection), read)
			return connection.Settings{Endpoint: settings.SMD, Own: settings}, err
		},
		Open: func(settings connection.Settings, notify connection.Notify) (*Session, error) {
			own := settings.Own.(Settings)
			own.Metrics = settings.Metrics
			return Open(own, timing, notify)
		},
	}
}

// Resolve joins a connection with its Secrets. What the user has to correct is a progress.Wait.
func Resolve(conn *infrav1.OpenCHAMIConnection, read connection.SecretGetter) (Settings, error) {
	var failure error
	value := func(secret, key string) string {
		text, err := connection.SecretValue(conn, secret, key, read)
		failure = cmp.Or(failure, err)
		return text
	}
	authority := func(field, text string) string {
		ca, err := connection.ParseCA(text)
		if err != nil && failure == nil {
			failure = progress.Waitf(shared.InvalidConnectionReason, "%s is unusable: %v", field, err)
		}
		return ca
	}

	spec := conn.Spec
	settings := Settings{
		SMD: spec.Endpoint, CA: authority("spec.ca", spec.CA), Boot: spec.Boot, Metadata: spec.Metadata, Power: spec.Power,
		BMC: BMCSettings{CA: authority("spec.bmc.ca", spec.BMC.CA), InsecureSkipVerify: spec.BMC.InsecureSkipVerify},
	}
	if secret := spec.SecretRef.Name; spec.TokenSmith.URL == "" {
		settings.Token = value(secret, spec.SecretRef.KeyOr(infrav1.DefaultOpenCHAMITokenKey))
	} else {
		settings.TokenSmith = TokenSmithSettings{
			URL: string(spec.TokenSmith.URL), Certificate: value(secret, corev1.TLSCertKey), Key: value(secret, corev1.TLSPrivateKeyKey),
		}
	}
	if secret := spec.BMC.SecretRef.Name; secret != "" {
		settings.BMC.Username = value(secret, corev1.BasicAuthUsernameKey)
		settings.BMC.Password = value(secret, corev1.BasicAuthPasswordKey)
	}
	if failure != nil {
		return Settings{}, failure
	}
	return settings, nil
}

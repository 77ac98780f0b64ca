// Package openchami holds the checks of everything that the provider expects of OpenCHAMI's services.
//
// They run against the simulators unless OPENCHAMI_URL is set. On a real site they register nodes that do not exist,
// in an unused cabinet from x8000 up, and make groups and boot entries named "omnebula-contract-...". They change
// nothing else, remove what they made, and never call a BMC or power-control.
//
//	OPENCHAMI_URL               SMD, or the gateway in front of it, without /hsm/v2
//	OPENCHAMI_TOKEN             a JWT that may create and delete components and groups
//	OPENCHAMI_CA_BASE64         a private certificate authority
//	OPENCHAMI_EXPIRED_TOKEN     a JWT past its end; without it the checks of refusals are skipped
//	OPENCHAMI_BOOT_SERVICE_URL  boot-service, which must copy its nodes from SMD
//	OPENCHAMI_BSS_URL           BSS, without /boot/v1
//	OPENCHAMI_METADATA_URL      metadata-service
//	OPENCHAMI_CLOUD_INIT_URL    the cloud-init server
//
// The checks of a service without a URL are skipped. Those of boot scripts wait for the service's next copy of SMD,
// so -parallel 16 saves minutes.
package openchami

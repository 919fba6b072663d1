//! From a mechanism and its login module to a way of logging in.

use culvert_config::{ExposeSecret, Jaas, Section, simple_name};

use super::kerberos::Keytab;
use super::keys::SaslMechanism::{self, AwsMskIam, Gssapi, OAuthBearer, Plain, ScramSha256, ScramSha512};
use super::msk::Msk;
use super::oauth::OAuth;
use super::tickets::use_users_cache;
use super::{Security, keys};

const MSK_HANDLERS: [&str; 2] = ["IAMOAuthBearerLoginCallbackHandler", "IAMClientCallbackHandler"];

pub(super) fn read(file: &Section<'_>, brokers: &str, security: &mut Security) {
    let mechanism = file.get(&keys::MECHANISM);
    let has_msk_handler = read_handlers(file);
    if let Err(cause) = configure_login(file, mechanism, has_msk_handler, brokers, security) {
        file.error(&keys::JAAS, cause);
    }
}

/// Refuses the callback handlers that Culvert lacks, and says whether one is MSK's.
fn read_handlers(file: &Section<'_>) -> bool {
    let mut has_msk_handler = false;
    for key in [&keys::LOGIN_HANDLER, &keys::CLIENT_HANDLER] {
        match file.given(key).map(simple_name) {
            None | Some("OAuthBearerLoginCallbackHandler") => {}
            Some(class) if MSK_HANDLERS.contains(&class) => has_msk_handler = true,
            Some(_) => {
                file.error(key, "Culvert cannot load Java classes; it has Kafka's OAuth handler, and MSK's")
            }
        }
    }
    has_msk_handler
}

fn configure_login(
    file: &Section<'_>,
    mechanism: SaslMechanism,
    has_msk_handler: bool,
    brokers: &str,
    security: &mut Security,
) -> Result<(), String> {
    let jaas = login_module(file, mechanism)?;
    match mechanism {
        Gssapi => kerberos(file, &jaas, security)?,
        OAuthBearer if !has_msk_handler => security.login = Some(Box::new(OAuth::read(file, &jaas)?)),
        OAuthBearer | AwsMskIam => security.login = Some(Box::new(Msk::read(&jaas, brokers)?)),
        Plain | ScramSha256 | ScramSha512 => {
            if is_on(&jaas, "tokenauth") {
                return Err("delegation tokens are not supported".to_owned());
            }
            security.set("sasl.username", required(&jaas, "username")?);
            security.set("sasl.password", required(&jaas, "password")?);
        }
    }
    // MSK takes the same signature under either mechanism.
    let native_mechanism = if mechanism == AwsMskIam { OAuthBearer } else { mechanism };
    security.set("sasl.mechanism", native_mechanism.to_string());
    Ok(())
}

fn login_module(file: &Section<'_>, mechanism: SaslMechanism) -> Result<Jaas, String> {
    let modules: &[_] = match mechanism {
        Gssapi => &["Krb5LoginModule"],
        OAuthBearer => &["OAuthBearerLoginModule"],
        AwsMskIam => &["IAMLoginModule"],
        // Java takes either module for either mechanism.
        Plain | ScramSha256 | ScramSha512 => &["PlainLoginModule", "ScramLoginModule"],
    };
    let missing =
        || format!("{mechanism} needs this key; if a JAAS file has the `KafkaClient` entry, copy it here");
    let jaas = Jaas::parse(file.get(&keys::JAAS).ok_or_else(missing)?.expose_secret())?;
    if !modules.contains(&simple_name(&jaas.module)) {
        return Err(format!("{mechanism} takes {}; check `sasl.mechanism`", modules.join(" or ")));
    }
    Ok(jaas)
}

fn kerberos(file: &Section<'_>, jaas: &Jaas, security: &mut Security) -> Result<(), String> {
    let service = file.given(&keys::SERVICE).or(jaas.option("serviceName"));
    let service = service.ok_or("Kerberos needs `sasl.kerberos.service.name`, which is usually `kafka`")?;
    security.set("sasl.kerberos.service.name", service);
    // librdkafka would run kinit through a shell, with the principal and the path pasted in.
    security.set("sasl.kerberos.min.time.before.relogin", "0");
    if let Some(principal) = jaas.option("principal") {
        security.set("sasl.kerberos.principal", principal);
    }
    if jaas.option("keyTab").is_some() || !is_on(jaas, "useTicketCache") {
        let keytab = Keytab::new(file, required(jaas, "principal")?, required(jaas, "keyTab")?)?;
        security.login = Some(Box::new(keytab));
    } else if jaas.option("ticketCache").is_some() {
        return Err("the option `ticketCache` is not supported; name the cache in KRB5CCNAME".to_owned());
    } else {
        use_users_cache()?;
    }
    Ok(())
}

fn required<'a>(jaas: &'a Jaas, name: &str) -> Result<&'a str, String> {
    jaas.option(name).ok_or_else(|| format!("the login module lacks the option `{name}`"))
}

fn is_on(jaas: &Jaas, name: &str) -> bool {
    jaas.option(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

//! From a mechanism and its login module to a way of logging in.

use culvert_config::{Jaas, Section, simple_name};

use super::kerberos::Keytab;
use super::msk::Msk;
use super::oauth::OAuth;
use super::tickets::use_users_cache;
use super::{Security, keys};

const MSK_HANDLERS: [&str; 2] = ["IAMOAuthBearerLoginCallbackHandler", "IAMClientCallbackHandler"];

pub(super) fn read(file: &Section<'_>, brokers: &str, security: &mut Security) {
    let mechanism = file.get(&keys::MECHANISM);
    let mut is_msk = mechanism == "AWS_MSK_IAM";
    for key in [&keys::LOGIN_HANDLER, &keys::CLIENT_HANDLER] {
        match file.given(key).map(simple_name) {
            None | Some("OAuthBearerLoginCallbackHandler") => {}
            Some(class) if MSK_HANDLERS.contains(&class) => is_msk = true,
            Some(_) => {
                file.error(key, "Culvert cannot load Java classes; it has Kafka's OAuth handler, and MSK's")
            }
        }
    }
    let outcome = login_module(file, mechanism).and_then(|jaas| {
        match mechanism {
            "GSSAPI" => kerberos(file, &jaas, security)?,
            "AWS_MSK_IAM" | "OAUTHBEARER" if is_msk => {
                security.login = Some(Box::new(Msk::read(&jaas, brokers)?))
            }
            "OAUTHBEARER" => security.login = Some(Box::new(OAuth::read(file, &jaas)?)),
            _ if is_on(&jaas, "tokenauth") => return Err("delegation tokens are not supported".to_owned()),
            _ => {
                security.set("sasl.username", required(&jaas, "username")?);
                security.set("sasl.password", required(&jaas, "password")?);
            }
        }
        // MSK takes the same signature under either mechanism.
        security.set("sasl.mechanism", if mechanism == "AWS_MSK_IAM" { "OAUTHBEARER" } else { mechanism });
        Ok(())
    });
    outcome.unwrap_or_else(|cause| file.error(&keys::JAAS, cause));
}

fn login_module(file: &Section<'_>, mechanism: &str) -> Result<Jaas, String> {
    let modules: &[_] = match mechanism {
        "GSSAPI" => &["Krb5LoginModule"],
        "OAUTHBEARER" => &["OAuthBearerLoginModule"],
        "AWS_MSK_IAM" => &["IAMLoginModule"],
        // Java takes either for both.
        _ => &["PlainLoginModule", "ScramLoginModule"],
    };
    let missing =
        || format!("{mechanism} needs this key; if a JAAS file has the `KafkaClient` entry, copy it here");
    let jaas = Jaas::parse(file.exposed(&keys::JAAS).ok_or_else(missing)?)?;
    match modules.contains(&simple_name(&jaas.module)) {
        true => Ok(jaas),
        false => Err(format!("{mechanism} takes {}; check `sasl.mechanism`", modules.join(" or "))),
    }
}

fn kerberos(file: &Section<'_>, jaas: &Jaas, security: &mut Security) -> Result<(), String> {
    let service = file.given(&keys::SERVICE).or(jaas.option("serviceName"));
    let service = service.ok_or("Kerberos needs `sasl.kerberos.service.name`, which is usually `kafka`")?;
    security.set("sasl.kerberos.service.name", service);
    // librdkafka would run kinit through a shell, with the principal and the path pasted in.
    security.set("sasl.kerberos.min.time.before.relogin", "0");
    jaas.option("principal").inspect(|principal| security.set("sasl.kerberos.principal", *principal));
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

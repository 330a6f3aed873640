//! Checking an application against the cluster, staging it, and handing it to YARN.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::time::Duration;

use futures::future::{FutureExt, LocalBoxFuture, Shared};
use futures::stream::{self, StreamExt, TryStreamExt};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::allocator::{ApplicationId, Resources};
use crate::cli::release::Release;
use crate::command::{self, Application, Mistakes, Plan, Shipment, Source, StagedFile};
use crate::control::api::{Access, Keys};
use crate::hadoop::{ConfigError, Configuration, Credentials, Folder, Staging, StagingError};
use crate::spark::switch::BINARY_LINK;
use crate::yarn::addresses::rm_addresses;
use crate::yarn::client::{self, Client, ClientError, Submission};

/// HDFS may keep each file waiting for half a second at its end, so they go side by side.
const UPLOADS_AT_ONCE: usize = 16;
/// Keeps shipped files apart from the master's own in the staging folder.
const FILES_FOLDER: &str = "files";
/// For a kill that the ResourceManager serves before the submission that it is about.
const OVERTAKING_MARGIN: Duration = Duration::from_secs(1);

pub(super) struct Submitter {
    pub id: ApplicationId,
    /// The user's staging folders, and this application's.
    pub root: Folder,
    pub folder: Folder,
    /// Its files are those that are on the cluster already.
    plan: Plan,
    staging: Staging,
    /// Who will renew the delegation tokens, if the cluster needs any.
    renewer: Option<String>,
    kept_binary: Shared<LocalBoxFuture<'static, Option<StagedFile>>>,
    handover: Cell<Handover>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Handover {
    NotBegun,
    Unanswered,
    Answered,
}

impl Submitter {
    /// Changes nothing. What the cluster cannot serve is added to `mistakes`.
    pub async fn prepare(
        application: Application,
        hadoop: &Configuration,
        client: &mut Client,
        mistakes: &mut Mistakes,
    ) -> Result<Self, Box<dyn Error>> {
        let offer = client.new_application().await?;
        mistakes.0.extend(misfit("an executor", &application.resources(), &offer.max_container));
        mistakes.0.extend(misfit(
            "the master with its driver",
            &application.master_resources(),
            &offer.max_container,
        ));

        let user = client.login().user().to_owned();
        let staging = Staging::new(hadoop, &user).with_ticket();
        let mut files = BTreeMap::new();
        for Shipment { link, source, archive_ending } in &application.shipments {
            let Source::Remote(uri) = source else { continue };
            match found(&staging, uri, archive_ending.is_some()).await {
                Ok(file) => drop(files.insert(link.clone(), file)),
                Err(cause) => mistakes.0.push(cause.to_string()),
            }
        }

        let root =
            staging.folder(&command::staging_root(&staging)?, &Credentials::default()).await?;
        let folder = root.child(&offer.id.to_string());
        let (staging_folder, site) = (folder.uri().to_owned(), Plan::site_of(hadoop)?);
        Ok(Self {
            id: offer.id,
            plan: Plan { application, user, staging_folder, files, site },
            renewer: client.login().uses_kerberos().then(|| renewer(hadoop)).transpose()?,
            kept_binary: keep_binary(staging.clone()).boxed_local().shared(),
            handover: Cell::new(Handover::NotBegun),
            root,
            folder,
            staging,
        })
    }

    /// Whatever becomes of it, [`withdraw`](Self::withdraw) undoes it.
    pub async fn submit(&self, client: &mut Client) -> Result<client::Application, Box<dyn Error>> {
        let keys = Keys::generate(self.id)?;
        let own_files = async {
            self.folder.create().await?;
            let access = keys.access.to_json();
            tokio::try_join!(self.folder.save(Access::FILE, &access), self.upload())
        };
        let (staged, kept_binary) = tokio::join!(
            async { tokio::try_join!(own_files, self.delegation_tokens()) },
            self.kept_binary.clone()
        );
        let ((closing, uploaded), mut credentials) = staged?;
        let binary = match kept_binary {
            Some(kept) => kept,
            None => self.upload_to(&self.folder, BINARY_LINK, "/proc/self/exe".as_ref()).await?,
        };
        keys.store(&mut credentials);
        let mut plan = self.plan.clone();
        plan.files.extend(uploaded);

        let application = &plan.application;
        self.handover.set(Handover::Unanswered);
        let submission = Submission {
            id: self.id,
            name: application.name.clone(),
            kind: command::APPLICATION_TYPE.into(),
            queue: application.queue.clone(),
            master: command::master_context(&plan, &binary, credentials),
            master_size: application.master_resources(),
            max_attempts: application.max_attempts,
            attempt_failures_validity: application.failure_window,
            keep_containers: application.executors_outlive_master(),
            ..Submission::default()
        };
        let report = client.submit(submission).await;
        self.handover.set(Handover::Answered);
        if application.detaches && report.is_ok() {
            // The file must not be left open when this process exits.
            let _ = closing.await;
        }
        Ok(report?)
    }

    /// Kills the application if YARN may have it, and deletes what was staged.
    pub async fn withdraw(&self, client: &mut Client, reason: &str) -> Result<(), ClientError> {
        let handover = self.handover.get();
        if handover == Handover::NotBegun {
            // Half a copy would stay for good.
            tokio::join!(super::delete(&self.folder), self.kept_binary.clone());
            return Ok(());
        }
        let mut killed = client.kill(self.id, reason).await;
        if handover == Handover::Unanswered && matches!(killed, Err(ClientError::Unknown(_))) {
            sleep(OVERTAKING_MARGIN).await;
            killed = client.kill(self.id, reason).await;
        }
        // If it still runs, it is not meant to.
        super::delete(&self.folder).await;
        match killed {
            Err(ClientError::Unknown(_)) => Ok(()),
            other => other,
        }
    }

    async fn upload(&self) -> Result<Vec<(String, StagedFile)>, StagingError> {
        let local = self.plan.application.shipments.iter().filter_map(|it| match &it.source {
            Source::Local(path) => Some((it, path)),
            Source::Remote(_) => None,
        });
        let uploads = local.enumerate().map(async |(number, (shipment, path))| {
            // The NodeManager unpacks by the ending, and a script may look at its own real name.
            let name =
                shipment.archive_ending.map_or(shipment.link.clone(), |it| format!("archive{it}"));
            let folder = self.folder.child(&format!("{FILES_FOLDER}-{number}"));
            folder.create().await?;
            let file = self.upload_to(&folder, &name, path).await?;
            Ok((
                shipment.link.clone(),
                StagedFile { is_archive: shipment.archive_ending.is_some(), ..file },
            ))
        });
        stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE).try_collect().await
    }

    async fn upload_to(
        &self,
        folder: &Folder,
        name: &str,
        path: &Path,
    ) -> Result<StagedFile, StagingError> {
        let stamp = folder.upload(name, path).await?;
        let place = self.staging.locate(folder.child(name).uri())?;
        Ok(StagedFile { place, stamp, is_archive: false, is_temporary: true })
    }

    /// One for each NameNode that the nodes will fetch from.
    async fn delegation_tokens(&self) -> Result<Credentials, StagingError> {
        let mut credentials = Credentials::default();
        let Some(renewer) = &self.renewer else { return Ok(credentials) };
        let own = self.staging.locate(self.folder.uri())?;
        let places = self.plan.files.values().map(|file| &file.place).chain([&own]);
        for name_service in BTreeSet::from_iter(places.flat_map(|place| &place.name_service)) {
            let uri = format!("hdfs://{name_service}/");
            for token in self.staging.delegation_tokens(&uri, renewer).await? {
                credentials.set_token(&token.service.clone(), token);
            }
        }
        Ok(credentials)
    }
}

/// This program in the user's home folder, where `submit` keeps it too.
async fn keep_binary(staging: Staging) -> Option<StagedFile> {
    let release = spawn_blocking(Release::of_this_program).await.ok()?.ok()?;
    let folder = release.keep(&staging, &staging.home().ok()?).await?;
    found(&staging, &format!("{folder}/{BINARY_LINK}"), false).await.ok()
}

async fn found(staging: &Staging, uri: &str, is_archive: bool) -> Result<StagedFile, StagingError> {
    let stamp = staging.stat(uri, &Credentials::default()).await?;
    Ok(StagedFile { place: staging.locate(uri)?, stamp, is_archive, is_temporary: false })
}

fn misfit(what: &str, size: &Resources, largest: &Resources) -> Option<String> {
    let unknown =
        size.unknown_to(largest).map(|name| format!("the cluster has no resource named {name}"));
    let reason = unknown.or_else(|| size.excess_over(largest))?;
    Some(format!(
        "no container can hold {what}: {reason}; it needs {size}, and the largest has {largest}"
    ))
}

/// The ResourceManager's principal. The NameNode keeps only its short name, so any of a pair will do.
fn renewer(hadoop: &Configuration) -> Result<String, ConfigError> {
    const KEY: &str = "yarn.resourcemanager.principal";
    let problem = "must be set, since the ResourceManager renews the application's tokens".into();
    let principal = hadoop.get(KEY)?.ok_or(ConfigError::Setting { key: KEY.into(), problem })?;
    let addresses = rm_addresses(hadoop, "yarn.resourcemanager.address", 8032)?;
    let host = addresses.first().map(|address| address.host.to_lowercase()).unwrap_or_default();
    Ok(principal.replace("_HOST", &host))
}

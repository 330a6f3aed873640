//! The server's side of Hadoop IPC.

use std::future::ready;
use std::pin::pin;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures::{TryStreamExt, stream};
use hadoop_native::proto::common::rpc_response_header_proto::RpcStatusProto;
use hadoop_native::proto::common::rpc_sasl_proto::{SaslAuth, SaslState};
use hadoop_native::proto::common::{
    RequestHeaderProto, RpcRequestHeaderProto, RpcResponseHeaderProto, RpcSaslProto,
};
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::{Call, Cluster, Daemon, Exception, Fault, Shared, digest};

/// Version 9, the default service class, SASL.
const PREAMBLE: [u8; 7] = *b"hrpc\x09\x00\xdf";
/// The call id with which Hadoop's client keeps a connection open while it waits.
const PING: i32 = -4;

type Reply = Result<Vec<u8>, Exception>;

pub(super) async fn serve(listener: TcpListener, daemon: Daemon, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let shared = shared.clone();
        connections.spawn(async move {
            let cuts = shared.cluster.lock().cuts;
            let is_cut = |cluster: &Cluster| cluster.cuts != cuts || !cluster.is_up(daemon);
            // However a conversation ends, the client sees the connection close.
            tokio::select! {
                biased;
                () = shared.until(&shared.changed_by_test, is_cut) => {}
                _ = converse(socket, daemon, &shared) => {}
            }
        });
    }
}

async fn converse(socket: TcpStream, daemon: Daemon, shared: &Shared) -> Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    authenticate(&mut socket, daemon, shared).await?;
    let _connection_context = receive(&mut socket).await?;
    let (reader, mut writer) = tokio::io::split(socket);
    let requests = stream::try_unfold(reader, |mut reader| async {
        receive(&mut reader).await.map(|request| Some((request, reader)))
    });
    // As in Hadoop, a call that is held does not keep the next one waiting.
    let replies = requests
        .try_filter(|(call_id, _)| ready(*call_id != PING))
        .map_ok(|(call_id, body)| async move { Ok((call_id, play(daemon, body, shared).await?)) });
    let mut replies = pin!(replies.try_buffer_unordered(usize::MAX));
    while let Some((call_id, reply)) = replies.try_next().await? {
        send(&mut writer, call_id, reply, RpcStatusProto::Error).await?;
    }
    Ok(())
}

/// Serves one call as the script says. An error closes the connection.
async fn play(daemon: Daemon, mut body: Bytes, shared: &Shared) -> Result<Reply> {
    let call = identify(daemon, &RequestHeaderProto::decode_length_delimited(&mut body)?)?;
    let act = || shared.update(|cluster| dispatch(cluster, call, body));
    match shared.update(|cluster| cluster.script.arrive(call)) {
        None => act(),
        Some(Fault::Throw(exception)) => Ok(Err(exception)),
        Some(Fault::LoseRequest) => bail!("the request is lost"),
        Some(Fault::LoseReply) => act().and_then(|_| bail!("the reply is lost")),
        Some(Fault::HoldReply(gate)) => {
            let reply = act();
            gate.opened().await;
            reply
        }
        Some(Fault::HoldRequest(gate)) => {
            gate.opened().await;
            act()
        }
    }
}

async fn authenticate(
    socket: &mut BufReader<TcpStream>,
    daemon: Daemon,
    shared: &Shared,
) -> Result<()> {
    let mut preamble = [0; PREAMBLE.len()];
    socket.read_exact(&mut preamble).await?;
    ensure!(preamble == PREAMBLE, "not Hadoop IPC with SASL");

    let (call_id, _negotiate) = receive(socket).await?;
    let offer = SaslAuth {
        method: "TOKEN".into(),
        mechanism: shared.cluster.lock().sasl_mechanism.clone(),
        protocol: Some(String::new()),
        server_id: Some(digest::REALM.into()),
        challenge: Some(digest::challenge()),
    };
    let step = |state: SaslState, token, auths| {
        RpcSaslProto { version: None, state: state.into(), token, auths }
            .encode_length_delimited_to_vec()
    };
    let offer = step(SaslState::Negotiate, None, vec![offer]);
    send(socket, call_id, Ok(offer), RpcStatusProto::Fatal).await?;

    let (call_id, body) = receive(socket).await?;
    let text = String::from_utf8(RpcSaslProto::decode_length_delimited(body)?.token().to_vec())?;
    let response = digest::Response::parse(&text);
    let password = shared.cluster.lock().password(daemon, &response.identifier());
    let proof = password.and_then(|password| {
        let mismatch =
            || Exception::new("javax.security.sasl.SaslException", "Mismatched response.");
        response.confirm(&password).ok_or_else(mismatch)
    });
    let accepted = proof.is_ok();
    let verdict = proof.map(|proof| step(SaslState::Success, Some(proof), Vec::new()));
    send(socket, call_id, verdict, RpcStatusProto::Fatal).await?;
    ensure!(accepted, "the token was refused");
    Ok(())
}

fn identify(daemon: Daemon, header: &RequestHeaderProto) -> Result<Call> {
    let protocol = header.declaring_class_protocol_name.strip_prefix("org.apache.hadoop.yarn.api.");
    Ok(match (daemon, protocol.context("not a protocol of YARN")?, header.method_name.as_str()) {
        (Daemon::ResourceManager(_), "ApplicationMasterProtocolPB", method) => match method {
            "registerApplicationMaster" => Call::Register,
            "allocate" => Call::Allocate,
            "finishApplicationMaster" => Call::Finish,
            _ => bail!("no method {method}"),
        },
        (Daemon::NodeManager(node), "ContainerManagementProtocolPB", "startContainers") => {
            Call::Start(node)
        }
        unknown => bail!("cannot serve {unknown:?}"),
    })
}

fn dispatch(cluster: &mut Cluster, call: Call, body: Bytes) -> Result<Reply> {
    fn answer<Request: Message + Default, Response: Message>(
        body: Bytes,
        method: impl FnOnce(Request) -> Result<Response, Exception>,
    ) -> Result<Reply> {
        let response = method(Request::decode_length_delimited(body)?);
        Ok(response.map(|response| response.encode_length_delimited_to_vec()))
    }
    match call {
        Call::Register => answer(body, |request| cluster.register(request)),
        Call::Allocate => answer(body, |request| cluster.allocate(request)),
        Call::Finish => answer(body, |request| cluster.finish(request)),
        Call::Start(node) => answer(body, |request| cluster.start_containers(node, request)),
    }
}

async fn receive(socket: &mut (impl AsyncRead + Unpin)) -> Result<(i32, Bytes)> {
    let mut frame = vec![0; socket.read_u32().await? as usize];
    socket.read_exact(&mut frame).await?;
    let mut frame = Bytes::from(frame);
    Ok((RpcRequestHeaderProto::decode_length_delimited(&mut frame)?.call_id, frame))
}

async fn send(
    socket: &mut (impl AsyncWrite + Unpin),
    call_id: i32,
    reply: Reply,
    status_of_failure: RpcStatusProto,
) -> Result<()> {
    let mut header =
        RpcResponseHeaderProto { call_id: call_id.cast_unsigned(), ..Default::default() };
    let body = reply.unwrap_or_else(|Exception { class, message }| {
        header.set_status(status_of_failure);
        header.exception_class_name = Some(class);
        header.error_msg = Some(format!("{message}\n\tat fake.Daemon.serve(Daemon.java:1)\n"));
        Vec::new()
    });
    let header = header.encode_length_delimited_to_vec();
    let length = u32::try_from(header.len() + body.len())?.to_be_bytes();
    Ok(socket.write_all(&[&length[..], &header, &body].concat()).await?)
}

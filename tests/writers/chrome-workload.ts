/**
 * What the generated Chrome run executes. A path is frames from the root, joined by ` > `. A frame is
 * `module!function`, `js!function` for JavaScript, or a bare function of chrome.dll.
 */
import { WaitReason } from './etl';

export interface ThreadPlan {
  name?: string;
  /** Mean milliseconds of one run, and of the wait after it. */
  runMs: number;
  waitMs: number;
  /** Paths, each with its share of the thread's samples. */
  work: [weight: number, path: string][];
  wait: Wait;
}

export interface Wait {
  path: string;
  reason: number;
}

export interface ProcessPlan {
  /** Names the process in tests, and makes a good tag. */
  role: string;
  path: string;
  switches?: string;
  chromeType?: string;
  /** Where its JavaScript comes from. */
  script?: string;
  threads: ThreadPlan[];
}

const path = (...parts: string[]): string => parts.join(' > ');
const under = (root: string, work: ThreadPlan['work']): ThreadPlan['work'] =>
  work.map(([weight, rest]) => [weight, path(root, rest)]);
const syscall = (name: string, ...inside: string[]): string =>
  path(
    `ntdll!${name}`,
    ...['KiSystemServiceCopyEnd', name, ...inside].map((each) => `ntoskrnl!${each}`),
  );
const sleepIn = (name: string): string =>
  syscall(name, 'KiCommitThreadWait', 'KiSwapThread', 'KiSwapContext');

const START = 'ntdll!RtlUserThreadStart > kernel32!BaseThreadInitThunk';
const THREAD = path(START, 'base::ThreadFunc > base::Thread::ThreadMain');
const MAIN = path(START, 'chrome.exe!wWinMain > ChromeMain > content::ContentMain');
const LOOP = 'base::RunLoop::Run > base::MessagePump::Run';
const TASK = 'base::sequence_manager::ThreadController::DoWork > base::TaskAnnotator::RunTask';
const WORKER = path(START, 'base::ThreadFunc > base::internal::WorkerThread::RunWorker');
const WAIT = path('kernelbase!WaitForSingleObjectEx', sleepIn('NtWaitForSingleObject'));
const READ = path('kernelbase!ReadFile', syscall('NtReadFile', 'IofCallDriver', 'CcCopyReadEx'));
const WRITE = path('kernelbase!WriteFile', syscall('NtWriteFile', 'IofCallDriver'));
const MOJO =
  'mojo::Connector::DispatchMessage > mojo::InterfaceEndpointClient::HandleValidatedMessage';
const CALL_JS = 'v8::Function::Call > Builtins_JSEntry';
const FRAME = 'cc::ProxyMain::BeginMainFrame > blink::LocalFrameView::UpdateLifecyclePhases';
const GC = 'v8::internal::Heap::CollectGarbage > v8::internal::ScavengerCollector::CollectGarbage';
const BROWSER_MAIN = path(MAIN, 'content::BrowserMain');

export const SIGNAL = path(
  'base::WaitableEvent::Signal > kernelbase!SetEvent',
  syscall('NtSetEvent', 'KiReadyThread'),
);
export const INTERRUPT = 'ntoskrnl!KiRetireDpcList > ntoskrnl!KiExecuteAllDpcs';
export const IDLE = 'ntoskrnl!KiIdleLoop';

/** The browser's main thread waits for a lock that a worker holds while it commits a database. */
export const HANG = {
  wait: {
    path: path(
      BROWSER_MAIN,
      LOOP,
      TASK,
      'history::HistoryService::QueryURL > base::Lock::Acquire > ntdll!RtlAcquireSRWLockExclusive',
      sleepIn('NtWaitForAlertByThreadId'),
    ),
    reason: WaitReason.WrAlertByThreadId,
  },
  work: path(
    WORKER,
    'history::HistoryBackend::Commit > sql::Database::CommitTransaction > sqlite3VdbeExec',
  ),
  release: path(
    WORKER,
    'history::HistoryBackend::Commit > base::Lock::Release > ntdll!RtlReleaseSRWLockExclusive',
    syscall('NtAlertThreadByThreadId', 'KiReadyThread'),
  ),
};

function looping(
  name: string,
  root: string,
  runMs: number,
  waitMs: number,
  work: ThreadPlan['work'],
): ThreadPlan {
  const wait = {
    path: path(root, LOOP, 'base::WaitableEvent::Wait', WAIT),
    reason: WaitReason.UserRequest,
  };
  return { name, runMs, waitMs, work: under(path(root, LOOP, TASK), work), wait };
}

function io(name: string, waitMs: number, more: ThreadPlan['work'] = []): ThreadPlan {
  const plan = looping(name, THREAD, 1, waitMs, [
    [3, path('mojo::core::ChannelWin::OnIOCompleted', READ)],
    [2, path('mojo::core::ChannelWin::Write', WRITE)],
    [2, 'mojo::core::NodeController::OnEventMessage'],
    ...more,
  ]);
  const wait = path(
    THREAD,
    LOOP,
    'kernelbase!GetQueuedCompletionStatus',
    sleepIn('NtRemoveIoCompletion'),
  );
  return { ...plan, wait: { path: wait, reason: WaitReason.WrQueue } };
}

function worker(runMs: number, waitMs: number, work: ThreadPlan['work']): ThreadPlan {
  const wait = {
    path: path(WORKER, 'base::WaitableEvent::TimedWait', WAIT),
    reason: WaitReason.UserRequest,
  };
  return { name: 'ThreadPoolForegroundWorker', runMs, waitMs, work: under(WORKER, work), wait };
}

function native(root: string, runMs: number, waitMs: number, work: ThreadPlan['work']): ThreadPlan {
  const wait = { path: path(START, root, WAIT), reason: WaitReason.UserRequest };
  return { runMs, waitMs, work: under(path(START, root), work), wait };
}

function rendererThreads(runMs: number, waitMs: number, script: ThreadPlan['work']): ThreadPlan[] {
  return [
    looping('CrRendererMain', path(MAIN, 'content::RendererMain'), runMs, waitMs, [
      ...under(path('blink::EventTarget::FireEventListeners', CALL_JS), script),
      [7, path(FRAME, 'blink::Document::UpdateStyle > blink::StyleResolver::ResolveStyle')],
      [6, path(FRAME, 'blink::LocalFrameView::PerformLayout > blink::BlockNode::Layout')],
      [4, path(FRAME, 'blink::LocalFrameView::PaintTree > blink::PaintLayerPainter::Paint')],
      [3, GC],
    ]),
    io('Chrome_ChildIOThread', waitMs * 3),
    looping('Compositor', THREAD, 1, waitMs + 6, [
      [3, 'cc::Scheduler::BeginImplFrame > cc::LayerTreeHostImpl::PrepareToDraw'],
      [2, 'cc::Scheduler::BeginImplFrame > cc::TileManager::PrepareTiles'],
    ]),
    worker(2, waitMs * 5, [
      [3, 'v8::internal::maglev::MaglevCompiler::Compile'],
      [2, 'v8::internal::ConcurrentMarking::RunMajor'],
    ]),
  ];
}

const CHROME = '\\Program Files\\Google\\Chrome\\Application\\chrome.exe';
const system = (name: string): string => `\\Windows\\System32\\${name}`;

function child(
  role: string,
  chromeType: string,
  switches: string,
  threads: ThreadPlan[],
): ProcessPlan {
  return {
    role,
    path: CHROME,
    chromeType,
    switches: `${switches} --lang=en-US /prefetch:1`,
    threads,
  };
}

function renderer(role: string, clientId: number, threads: ThreadPlan[]): ProcessPlan {
  const plan = child(role, 'renderer', `--type=renderer --renderer-client-id=${clientId}`, threads);
  return { ...plan, script: `https://${role}.example/app.js` };
}

function utility(role: string, service: string, threads: ThreadPlan[]): ProcessPlan {
  const main = looping('CrUtilityMain', path(MAIN, 'content::UtilityMain'), 1, 250, [[1, MOJO]]);
  return child(role, service, `--type=utility --utility-sub-type=${service}`, [main, ...threads]);
}

function asleep(name: string, role = name): ProcessPlan {
  return {
    role,
    path: system(`${name}.exe`),
    threads: [native('ntdll!TppWorkerThread', 0, 0, [])],
  };
}

export const PROCESSES: ProcessPlan[] = [
  {
    role: 'browser',
    path: CHROME,
    chromeType: 'browser',
    threads: [
      looping('CrBrowserMain', BROWSER_MAIN, 2, 14, [
        [5, path(MOJO, 'content::RenderFrameHostImpl::DidCommitNavigation')],
        [4, 'ui::Compositor::BeginMainFrame > views::View::Paint > TabStrip::PaintChildren'],
        [
          4,
          'views::HWNDMessageHandler::OnWndProc > content::RenderWidgetHostImpl::ForwardMouseEvent',
        ],
        [2, 'AutocompleteController::Start > HistoryQuickProvider::DoAutocomplete'],
      ]),
      io('Chrome_IOThread', 18),
      worker(3, 90, [
        [2, path('base::ImportantFileWriter::WriteFileAtomically', WRITE)],
        [1, path('sql::Statement::Step > sqlite3VdbeExec', READ)],
      ]),
    ],
  },
  child('gpu', 'gpu-process', '--type=gpu-process', [
    looping('CrGpuMain', path(MAIN, 'content::GpuMain'), 4, 12, [
      [
        6,
        'gpu::Scheduler::RunNextTask > gpu::raster::RasterDecoderImpl::DoRasterCHROMIUM > SkCanvas::drawTextBlob',
      ],
      [5, 'gpu::Scheduler::RunNextTask > GrDirectContext::flush > d3d11!CContext::DrawIndexed'],
      [
        3,
        path(
          'gl::DCompPresenter::Present > d3d11!CDevice::Present',
          syscall('NtDxgkSubmitCommand'),
        ),
      ],
    ]),
    io('Chrome_ChildIOThread', 30),
    looping('VizCompositorThread', THREAD, 2, 14, [
      [3, 'viz::Display::DrawAndSwap > viz::SurfaceAggregator::Aggregate'],
      [4, 'viz::Display::DrawAndSwap > viz::SkiaRenderer::DoDrawQuad'],
    ]),
  ]),
  renderer('meet', 7, [
    ...rendererThreads(7, 9, [
      [22, 'js!onVideoFrame > js!renderGrid > js!layoutTiles'],
      [
        12,
        'js!onVideoFrame > js!renderGrid > js!drawTile > blink::CanvasRenderingContext2D::drawImage',
      ],
      [9, 'js!onVideoFrame > js!renderGrid > js!drawTile'],
      [8, 'js!onVideoFrame > js!updateCaptions > js!wrapText'],
      [6, 'js!onStatsTimer > js!collectStats > js!movingAverage'],
      [4, 'js!onStatsTimer > js!sendReport > v8::internal::JsonStringify'],
    ]),
    looping('WebRTC_W_and_N', THREAD, 4, 16, [
      [5, 'webrtc::VideoStreamEncoder::EncodeVideoFrame > vp9_encode_frame'],
      [2, 'webrtc::RtpVideoStreamReceiver2::OnRtpPacket > srtp_unprotect'],
    ]),
    looping('AudioOutputDevice', THREAD, 1, 19, [[1, 'webrtc::NetEqImpl::GetAudio > opus_decode']]),
  ]),
  renderer('docs', 9, [
    ...rendererThreads(6, 24, [
      [18, 'js!onKeyDown > js!applyEdit > js!reflowParagraph > js!measureText'],
      [9, 'js!onKeyDown > js!applyEdit > js!reflowParagraph'],
      [7, 'js!onKeyDown > js!applyEdit > js!transformOperation'],
      [6, 'js!onKeyDown > js!moveCursor > blink::Element::GetBoundingClientRect'],
      [4, 'js!onSaveTimer > js!serializeDocument'],
    ]),
    looping(
      'DedicatedWorker thread',
      THREAD,
      5,
      70,
      under(CALL_JS, [
        [5, 'js!onMessage > js!checkSpelling > js!editDistance'],
        [2, 'js!onMessage > js!checkSpelling > js!tokenize'],
      ]),
    ),
  ]),
  renderer('mail', 12, [
    ...rendererThreads(5, 70, [
      [12, 'js!onScroll > js!renderInbox > js!renderRow > js!formatDate'],
      [8, 'js!onScroll > js!renderInbox > js!diffChildren'],
      [5, 'js!onScroll > js!renderInbox > js!renderRow > blink::Element::setInnerHTML'],
    ]),
    looping(
      'ServiceWorker thread',
      THREAD,
      3,
      160,
      under(CALL_JS, [[1, 'js!onFetch > js!matchRoute']]),
    ),
  ]),
  {
    ...child(
      'extension',
      'extension',
      '--type=renderer --extension-process --renderer-client-id=5',
      rendererThreads(2, 110, [[60, 'js!onBeforeRequest > js!matchFilters']]),
    ),
    script: 'chrome-extension://example/background.js',
  },
  utility('network', 'network.mojom.NetworkService', [
    io('Chrome_ChildIOThread', 16, [
      [9, 'quic::QuicConnection::ProcessUdpPacket > aes_gcm_decrypt'],
    ]),
  ]),
  utility('audio', 'audio.mojom.AudioService', [
    looping('wasapi_render_thread', THREAD, 1, 29, [[1, 'audio::OutputController::OnMoreData']]),
  ]),
  utility('storage', 'storage.mojom.StorageService', [
    worker(2, 400, [[1, path('leveldb::DBImpl::Write', WRITE)]]),
  ]),
  child('crashpad', 'crashpad-handler', '--type=crashpad-handler', [
    native('chrome.exe!crashpad::HandlerMain', 1, 700, [
      [1, 'chrome.exe!crashpad::CrashReportDatabase::Prune'],
    ]),
  ]),
  {
    role: 'dwm',
    path: system('dwm.exe'),
    threads: [
      {
        name: 'DWM Compositor Thread',
        ...native('dwmcore!CComposition::ProcessComposition', 2, 14, [
          [3, 'dwmcore!CDrawingContext::DrawVisualTree > d3d11!CContext::DrawIndexed'],
          [2, 'dwmcore!COcclusionContext::Compute'],
        ]),
      },
    ],
  },
  {
    role: 'audiodg',
    path: system('audiodg.exe'),
    threads: [
      native('audioeng!CAudioPump::OutputPumpWorkRoutine', 1, 39, [
        [1, 'audioeng!CAudioProcessor::Process'],
      ]),
    ],
  },
  {
    role: 'explorer',
    path: '\\Windows\\explorer.exe',
    threads: [
      native('explorer.exe!CTray::MessageLoop', 2, 200, [[1, 'explorer.exe!CTaskListWnd::Paint']]),
    ],
  },
  ...['csrss', 'lsass', 'services', 'spoolsv', 'winlogon'].map((name) => asleep(name)),
  ...[1, 2, 3].map((number) => asleep('svchost', `svchost${number}`)),
];
